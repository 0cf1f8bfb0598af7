"""What the trainers' bundles share: videos, timestamps and ids that a trainer takes, and the way back."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.template.loader import render_to_string

from bouts.observations import MODEL
from core.errors import BadInput
from formats.annotations import BOX, KEYFRAME
from formats.ava import write_ava, write_exclusions
from formats.labelmap import Label, write_label_map
from formats.spreadsheet import write_spreadsheet
from releases.dataset import Dataset, WithModelLabels
from releases.datasheet import held_back_notice
from releases.exports.catalogue import File, check_folder_name
from releases.exports.stretches import MARGIN_MS, Stretch, nearest_frame, stretches_of
from releases.model_labels import share_in_words, silence_in_words
from releases.snapshot import EXCLUDED

AVA_CLASSES = 80


@dataclass(frozen=True)
class Trainer:
    name: str
    most_classes: int | None
    # From the columns `stretch` and `frame`: the trainer's video id, and its whole-number timestamp.
    address: Callable[["Bundle"], tuple[pl.Expr, pl.Expr]]
    frame_file: str  # under frames/, for "{stretch}" and "{number}"
    first_frame: int  # the one in the file numbered 1

    def frame_path(self, stretch: Stretch, frame: int) -> str:
        return self.frame_file.format(stretch=stretch.name, number=frame - self.first_frame + 1)


class Bundle:
    def __init__(self, dataset: Dataset, splits: list[str], trainer: Trainer) -> None:
        dataset = dataset.for_ava_files(splits)
        self.dataset, self.trainer = dataset, trainer
        self.with_model = isinstance(dataset, WithModelLabels)
        self.splits = [split for split in splits if dataset.manifest.counts[split].labels]
        if not self.splits:
            raise BadInput(f"There is nothing for {trainer.name} to learn from: no label is settled yet.")
        self.class_ids = _class_ids(dataset, trainer)
        self.stretches = [
            stretch
            for split in self.splits
            for movie, rows in dataset.by_movie(split)
            for stretch in stretches_of(movie, rows["time_ms"].unique().sort().to_list())
        ]
        for stretch in self.stretches:
            check_folder_name(stretch.movie.name)
        starts = [(s.movie.name, s.origin_ms + MARGIN_MS, s.origin_ms, s.name) for s in self.stretches]
        self._starts = pl.DataFrame(starts, [*KEYFRAME, "origin_ms", "stretch"], orient="row")
        self._address = trainer.address(self)

    @property
    def scored_split(self) -> str:
        return next(split for split in ("val", "test", "train") if split in self.splits)

    def notes(self) -> list[str]:
        notes = ["The bundle's keyframes.csv and classes.csv map its timestamps and ids to the project's."]
        if self.scored_split == "train":
            notes.append("With no validation or test labels, the config scores on the training movies.")
            notes += ["That includes the model's labels, so the score means nothing."] * self.with_model
        if len(self.dataset.manifest.individuals) > 1:
            notes.append(
                "The trainer tells individuals apart by their boxes, so it sees all of these as one."
            )
        return notes

    def placed(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Rows under the trainer's video ids and timestamps. `movie` and `movie_ms` keep ours."""
        video_id, timestamp = self._address
        for batch in batches:
            # Both sides are in order of time within a movie.
            rows = batch.join_asof(self._starts, on="time_ms", by="video_id", check_sortedness=False)
            yield (
                rows.drop_nulls("stretch")
                .with_columns(frame=nearest_frame(pl.col("time_ms") - pl.col("origin_ms")))
                .with_columns(
                    movie="video_id", movie_ms="time_ms", video_id=video_id, time_ms=timestamp * 1000
                )
            )

    def rows(self, split: str) -> Iterator[pl.DataFrame]:
        action_id = pl.col("action_id").replace_strict(self.class_ids, return_dtype=pl.Int64)
        return self.placed(
            b.drop_nulls("box_id").with_columns(action_id) for b in self.dataset.batches(split)
        )

    def boxes(self, split: str) -> Iterator[pl.DataFrame]:
        """Every person, labelled or not, as if a perfect detector had found them."""
        for rows in self.rows(split):
            people = rows.select(*KEYFRAME, pl.col(BOX).round(3)).unique(maintain_order=True)
            yield people.with_columns(action_id=pl.lit(None, pl.Int64), score=1.0)

    def rendered(self, template: str, **context: Any) -> list[bytes]:
        shared = {
            "classes": max(self.class_ids.values()),
            "trains": "train" in self.splits,
            "scored": self.scored_split,
            "trainer": self.trainer.name,
        }
        return [render_to_string(f"releases/{template}", shared | context).encode()]

    def files(self) -> Iterator[File]:
        names, scored = self.dataset.label_names, self.dataset.benchmark_classes
        classes = [(new, old, names[old]) for old, new in self.class_ids.items() if old in names]
        notices = {"held_back": held_back_notice(self.dataset), "model": self._model_notice()}
        yield File("README.txt", self.rendered("bundle_readme.txt", **notices))
        yield File("keyframes.csv", self._keyframes())
        yield File("classes.csv", write_spreadsheet(["action_id", "project_action_id", "name"], classes))
        label_map = [
            Label(new, name) for new, old, name in classes if old in scored or not self.dataset.release
        ]
        yield File("annotations/label_map.pbtxt", [write_label_map(label_map, "item")])
        for split in self.splits:
            excluded = self.placed(self.dataset.tables(EXCLUDED, split))
            yield File(f"annotations/{split}.csv", write_ava(self.rows(split)))
            yield File(f"annotations/{split}_excluded_timestamps.csv", write_exclusions(excluded))

    def _model_notice(self) -> str:
        if not self.with_model:
            return ""
        sentences = [
            "annotations/train.csv is not all ground truth.",
            share_in_words(self.dataset.manifest),
            f"keyframes.csv gives those the source {MODEL}.",
            *(f"{note} They are held back." for note in silence_in_words(self.dataset.manifest)),
        ]
        return textwrap.fill(" ".join(sentences), 100)

    def _keyframes(self) -> Iterator[bytes]:
        yield b"video_id,timestamp,movie,movie_timestamp" + b",source" * self.with_model + b"\n"
        batches = self.dataset.model_batches() if self.with_model else ()
        marked = [rows.select(movie="video_id", movie_ms="time_ms", source=pl.lit(MODEL)) for rows in batches]
        marks = pl.concat(marked).unique() if marked else None
        for split in self.splits:
            for rows in self.rows(split):
                places = rows.select("video_id", pl.col("time_ms") // 1000, "movie", "movie_ms")
                if marks is not None:
                    places = places.join(marks, ["movie", "movie_ms"], "left", maintain_order="left")
                    places = places.with_columns(pl.col("source").fill_null("people"))
                places = places.with_columns(pl.col("movie_ms") / 1000)
                yield (
                    places.unique(maintain_order=True)
                    .write_csv(include_header=False, float_precision=3)
                    .encode()
                )


def _class_ids(dataset: Dataset, trainer: Trainer) -> dict[int, int]:
    """The bundle's id for each of ours. They are the same unless some lie outside AVA's 1 to 80.

    They do not depend on the splits chosen, so that detections on any bundle of a release map back alike.
    """
    manifest = dataset.manifest
    held_back = [manifest.held_back([split]) for split, counts in manifest.counts.items() if counts.boxes]
    ids = [label.id for label in manifest.labels if not all(label in labels for labels in held_back)]
    if all(1 <= number <= AVA_CLASSES for number in ids):
        return {number: number for number in ids}
    if trainer.most_classes and len(ids) > trainer.most_classes:
        used = {entry["id"] for entry in dataset.summary["classes"] if any(entry["examples"].values())}
        ids = [number for number in ids if number in used]
        if len(ids) > trainer.most_classes:
            raise BadInput(
                f"{trainer.name} takes at most {trainer.most_classes} classes, and {len(ids)} have examples. "
                "The MMAction2 bundle has no such limit."
            )
    return {number: place for place, number in enumerate(ids, 1)}
