"""A torch Dataset of a release's clips, boxes and labels. Only `of_release` needs Django."""

import io
import json
import os
import pickle
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
import torch
from PIL import Image
from torch.utils.data import Dataset

from core.errors import BadInput
from tercet.processes.startup import start_django
from training.actions.examples import examples_by_movie
from training.actions.footage import NOT_ASKED, Footage, Source, withheld_spans
from training.clip_sources import StoredParts, video_sources

Item = dict[str, Any]
PER_PERSON = ("boxes", "people", "labels", "asked")


class ClipDataset(Dataset[Item]):
    """An item for each settled keyframe, by movie and time. Make one with `of_release` or `of_export`.

    Its clip has `frames` frames over `seconds`, stretched to `size`: a height and width, or None for the
    video's own. Frame `frames // 2` is the one that was labelled. With `empty`, keyframes on which nobody
    is in view are items too.
    """

    def __init__(
        self,
        classes: Sequence[Mapping[str, Any]],
        movies: Sequence[Footage],
        frames: int = 16,
        seconds: float = 2,
        size: tuple[int, int] | None = (224, 224),
        empty: bool = False,
    ) -> None:
        if frames < 1 or seconds <= 0 or (size is not None and (np.shape(size) != (2,) or min(size) < 1)):
            raise BadInput("A clip needs frames and seconds above 0, and a size such as (224, 224).")
        self.classes = [entry["name"] for entry in classes]
        self.class_ids = [entry["id"] for entry in classes]
        self._movies, self._size = movies, size
        self._offsets_ms = np.rint((np.arange(frames) - frames // 2) * 1000 * seconds / frames).astype(int)
        places = [
            (number, place)
            for number, movie in enumerate(movies)
            for place, example in enumerate(movie.examples)
            if (empty or len(example.boxes)) and movie.shows(example.time_ms)
        ]
        self._places = np.array(places, np.int64).reshape(-1, 2)

    @classmethod
    def of_release(cls, project: str, release: str, split: str = "train", **clip: Any) -> Self:
        """On the server, with the site's environment variables. Frames come from the movies' proxies."""
        from django.apps import apps

        if not apps.ready:
            start_django()
        return cls(*_stored(project, release, split), **clip)

    @classmethod
    def of_export(
        cls,
        export: str | os.PathLike[str],
        videos: str | os.PathLike[str],
        split: str = "train",
        check: bool = True,
        **clip: Any,
    ) -> Self:
        """From a folder or zip in the `torch` format, and a folder of the original videos.

        `check` reads each video once, to be sure that it is the file that was labelled.
        """
        described = json.loads(_exported(Path(export).expanduser(), "clips.json"))
        _check_split(split, described["splits"])
        rows, unasked = (
            pl.read_parquet(io.BytesIO(_exported(Path(export).expanduser(), f"{name}.parquet")))
            for name in (split, f"{split}_not_asked")
        )
        labelled = set(rows["video_id"].unique())
        movies = [movie for movie in described["movies"] if movie["name"] in labelled]
        sources = video_sources(Path(videos).expanduser(), movies, check)
        return cls(described["classes"], _footage(described, sources, [rows], unasked), **clip)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Item:
        number, place = self._places[index]
        movie = self._movies[number]
        example = movie.examples[place]
        times = (example.time_ms + self._offsets_ms).tolist()
        pictures = movie.frames_at(times, max(self._size) if self._size else None)
        clip = np.stack([self._stretched(picture) for picture in pictures])
        targets = example.targets
        return {
            "clip": torch.from_numpy(np.ascontiguousarray(clip.transpose(0, 3, 1, 2))),
            "boxes": torch.tensor(example.boxes),
            "people": torch.tensor(example.people),
            "labels": torch.from_numpy((targets == 1).astype(np.float32)),
            "asked": torch.from_numpy(targets != NOT_ASKED),
            "movie": movie.name,
            "second": example.time_ms / 1000,
        }

    def _stretched(self, picture: np.ndarray) -> np.ndarray:
        if self._size is None:
            return picture
        height, width = self._size
        return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))


def collate(items: Sequence[Item]) -> Item:
    """Stacks the clips, and joins everyone in them. `index` gives each person's clip."""
    if len({item["clip"].shape for item in items}) > 1:
        raise BadInput("These clips differ in size. Give the dataset a `size`.")
    counts = torch.tensor([len(item["boxes"]) for item in items])
    return {
        "clip": torch.stack([item["clip"] for item in items]),
        "index": torch.repeat_interleave(counts),
        **{name: torch.cat([item[name] for item in items]) for name in PER_PERSON},
        **{name: [item[name] for item in items] for name in ("movie", "second")},
    }


def _stored(slug: str, release: str, split: str) -> tuple[list[dict[str, Any]], list[Footage]]:
    from django.core.files.storage import storages
    from django.db import connection

    from movies.files import part_name
    from movies.models import Part
    from projects.models import Project
    from releases.dataset import open_dataset
    from releases.exports.torch import description
    from releases.freeze import release_named

    is_set_up = Project._meta.db_table in connection.introspection.table_names()
    if not is_set_up or not (project := Project.objects.filter(slug=slug).first()):
        raise BadInput(f"There is no project “{slug}”. Check that TERCET_DATA is set as it is for the site.")
    with open_dataset(project, release_named(project, release)) as dataset:
        _check_split(split, list(dataset.manifest.counts))
        storage, sources = pickle.dumps(storages["default"]), {}
        for movie in dataset.movies:
            if movie.split == split:
                parts = Part.objects.filter(movie=movie.id).order_by("index")
                named = [(part.start_ms, part.end_ms, part_name(movie.id, part.index)) for part in parts]
                sources[movie.name] = StoredParts(storage, named)
        described = description(dataset, [split])
        return described["classes"], _footage(
            described, sources, dataset.batches(split), dataset.not_asked(split)
        )


def _footage(
    described: Mapping[str, Any],
    sources: Mapping[str, Source],
    batches: Iterable[pl.DataFrame],
    unasked: pl.DataFrame,
) -> list[Footage]:
    examples = examples_by_movie(batches, unasked, [entry["id"] for entry in described["classes"]])
    movies = [
        Footage(
            name,
            sources[name],
            movie["start_ms"],
            movie["end_ms"],
            movie["interval_ms"],
            examples[name],
            withheld_ms=withheld_spans(movie["withheld_ms"], movie["interval_ms"]),
        )
        for movie in described["movies"]
        if (name := movie["name"]) in examples
    ]
    if lacking := sorted(examples.keys() - {movie.name for movie in movies}):
        warnings.warn(f"Left out {len(lacking):,} movies with no video, such as {lacking[0]}.", stacklevel=2)
    return movies


def _check_split(split: str, splits: list[str]) -> None:
    if split not in splits:
        raise BadInput(f"There is no split “{split}” with movies. Choose from: {', '.join(splits)}.")


def _exported(export: Path, name: str) -> bytes:
    if export.is_dir() and (export / name).is_file():
        return (export / name).read_bytes()
    if zipfile.is_zipfile(export):
        with zipfile.ZipFile(export) as archive:
            for entry in archive.namelist():
                if entry.rpartition("/")[2] == name:
                    return archive.read(entry)
    raise BadInput(f"{export} has no {name}. Give a folder or a zip that was exported in the torch format.")
