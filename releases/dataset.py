"""The ground truth of a release, or of a project as it stands: what exports, scores and training read."""

import copy
import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import polars as pl
from django.core.files.storage import default_storage

from core.errors import BadInput
from formats.annotations import KEYFRAME, KEYFRAME_CLASS_SCHEMA, KEYFRAME_SCHEMA, SCHEMA, Annotations
from formats.person_ids import numbered_boxes
from movies.models import Split
from projects.models import Project
from releases.manifest import Counts, LabelEntry, Manifest, MovieEntry
from releases.model_labels import left_to_people
from releases.models import MIN_EXAMPLES, Release
from releases.snapshot import (
    EXCLUDED,
    MANIFEST,
    MODEL_ROWS,
    NOT_ASKED,
    PARTLY_SETTLED,
    ROWS,
    UNLINKED,
    UNSETTLED,
    write_snapshot,
)
from releases.summary import summarise

NO_ROWS = pl.DataFrame(schema={**SCHEMA, "box_id": pl.Int64})
BESIDE_THE_MODEL = (MODEL_ROWS, PARTLY_SETTLED, UNSETTLED)


class Dataset:
    """Only settled keyframes count. Wherever a split can be named, None means all of them."""

    def __init__(self, snapshot: IO[bytes], release: Release | None) -> None:
        self._archive = ZipFile(snapshot)
        self.release = release
        self.manifest = Manifest.from_json(self._archive.read(MANIFEST))
        self.movies = self.manifest.movies
        self.label_names = {label.id: label.name for label in self.manifest.labels}
        # Each with its keyframes not asked. Only `for_ava_files` holds any back.
        self.held_back: dict[LabelEntry, int] = {}

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.release.summary if self.release else summarise(self.manifest, MIN_EXAMPLES)

    @property
    def benchmark_classes(self) -> dict[int, str]:
        scored = (entry for entry in self.summary["classes"] if entry["benchmark"])
        return {entry["id"]: entry["name"] for entry in scored if entry["id"] in self.label_names}

    def for_ava_files(self, splits: Iterable[str]) -> "Dataset":
        """Without the labels that someone in these splits was never asked about, which would look absent."""
        held_back = self.manifest.held_back(splits)
        if held_back == self.held_back:
            return self
        view = copy.copy(self)
        view.held_back = held_back
        view.label_names = {label.id: label.name for label in self.manifest.labels if label not in held_back}
        counts = {split: view._counted_again(split) for split in self.manifest.counts}
        view.manifest = replace(self.manifest, counts=counts)
        return view

    def _counted_again(self, split: str) -> Counts:
        labels = unlabelled = 0
        for batch in self.batches(split):
            labels += batch["action_id"].count()
            unlabelled += batch.drop_nulls("box_id")["action_id"].null_count()
        return replace(self.manifest.counts[split], labels=labels, unlabelled_boxes=unlabelled)

    def tables(self, kind: str, split: str | None = None) -> Iterator[pl.DataFrame]:
        for name in self._archive.namelist():
            if f"/{kind}/" in name and name.startswith(split or ""):
                yield self._read(name)

    def pieces(self, kinds: Iterable[str], split: str | None = None) -> Iterator[dict[str, pl.DataFrame]]:
        """For a few whole movies at a time, those of these kinds of table that they have."""
        names = self._archive.namelist()
        for name in names:
            if f"/{ROWS}/" in name and name.startswith(split or ""):
                beside = {kind: name.replace(f"/{ROWS}/", f"/{kind}/") for kind in kinds}
                yield {kind: self._read(other) for kind, other in beside.items() if other in names}

    def _read(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self._archive.read(name)))

    def batches(self, split: str | None = None) -> Iterator[pl.DataFrame]:
        """SCHEMA and `box_id`, a few whole movies at a time. A row without a box is an empty keyframe."""
        return (self._less_held_back(rows.select(NO_ROWS.columns)) for rows in self.tables(ROWS, split))

    def model_batches(self) -> Iterator[pl.DataFrame]:
        """Like `batches`, for the keyframes that the model has had a part in. They are not ground truth."""
        for piece in self.pieces(BESIDE_THE_MODEL, Split.TRAIN):
            if MODEL_ROWS in piece:
                yield self._less_held_back(_model_keyframes(piece).select(NO_ROWS.columns))

    def _less_held_back(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A person who has no other label keeps one row, with none."""
        if not self.held_back:
            return rows
        held = pl.col("action_id").is_in([label.id for label in self.held_back]).fill_null(False)
        kept = rows.filter(~held | (held.all().over("box_id") & pl.col("box_id").is_first_distinct()))
        return kept.with_columns(action_id=pl.when(~held).then("action_id"))

    def by_movie(self, split: str | None = None) -> Iterator[tuple[MovieEntry, pl.DataFrame]]:
        """The rows of each movie that has a person on a settled keyframe, without its empty keyframes."""
        movies = {movie.name: movie for movie in self.movies}
        for batch in self.batches(split):
            for (name,), rows in batch.drop_nulls("box_id").group_by("video_id", maintain_order=True):
                yield movies[name], rows

    def annotations(self, split: str | None = None) -> Annotations:
        rows = pl.concat([NO_ROWS, *self.batches(split)])
        empty = rows.filter(pl.col("box_id").is_null()).select(KEYFRAME)
        return Annotations(rows.drop_nulls("box_id"), empty, self.label_names)

    def excluded(self, split: str | None = None) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema=KEYFRAME_SCHEMA), *self.tables(EXCLUDED, split)])

    def unlinked(self, split: str | None = None) -> pl.DataFrame:
        """Keyframes whose person ids mean nothing. A release of 0.1.0 does not say, so its ids must tell."""
        tables = list(self.tables(UNLINKED, split))
        return pl.concat(tables) if tables else numbered_boxes(self.annotations(split).rows)

    def not_asked(self, split: str | None = None) -> pl.DataFrame:
        """Keyframes, each with an `action_id` whose absence there says nothing."""
        return pl.concat([pl.DataFrame(schema=KEYFRAME_CLASS_SCHEMA), *self.tables(NOT_ASKED, split)])

    def unknown(self, split: str) -> pl.DataFrame:
        """What training and scores leave out: `not_asked`, for labels that someone is known to lack.

        With no such person, giving the label to everyone would look perfect.
        """
        unasked = self.not_asked(split)
        if unasked.is_empty():
            return unasked
        rows = self.annotations(split).rows

        def is_lacked(label: int) -> bool:
            asked = rows.join(unasked.filter(action_id=label), KEYFRAME, how="anti")
            return asked["box_id"].n_unique() > asked.filter(action_id=label).height

        return unasked.filter(
            pl.col("action_id").is_in(list(filter(is_lacked, unasked["action_id"].unique())))
        )


class WithModelLabels(Dataset):
    """For a bundle: the model's keyframes join the training split, and labels not accepted are held back."""

    def __init__(self, dataset: Dataset) -> None:
        vars(self).update(vars(dataset))
        manifest = dataset.manifest
        assert manifest.model
        silent = (label for label in left_to_people(manifest) if not label.retired)
        unasked = {str(label.id): manifest.model["counts"]["keyframes"] for label in silent}
        in_training = manifest.not_asked.get(Split.TRAIN, {}) | unasked
        self.manifest = replace(
            manifest,
            not_asked=manifest.not_asked | {Split.TRAIN: in_training},
            counts=manifest.counts | {Split.TRAIN: self._counted_again(Split.TRAIN)},
        )

    def tables(self, kind: str, split: str | None = None) -> Iterator[pl.DataFrame]:
        if kind not in (ROWS, EXCLUDED):
            yield from super().tables(kind, split)
            return
        for piece in self.pieces((kind, *BESIDE_THE_MODEL), split):
            if MODEL_ROWS not in piece:
                yield piece[kind]
            elif kind == EXCLUDED:
                yield piece[kind].join(_model_keyframes(piece), KEYFRAME, "anti", maintain_order="left")
            else:
                yield pl.concat([piece[kind], _model_keyframes(piece)]).sort(KEYFRAME, maintain_order=True)


def _model_keyframes(piece: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """The rows of those on which everyone is labelled, whether by the model or by people."""
    rows = pl.concat(piece[kind] for kind in (MODEL_ROWS, PARTLY_SETTLED) if kind in piece)
    rows = rows.join(piece[MODEL_ROWS], KEYFRAME, "semi").join(piece[UNSETTLED], KEYFRAME, "anti")
    return rows.sort(*KEYFRAME, "person_id", "action_id")


@contextmanager
def open_dataset(
    project: Project, release: Release | None = None, with_votes: bool = False
) -> Iterator[Dataset]:
    """Without a release, it first takes a snapshot, which blocks nobody's saves. A release has its votes."""
    if release is None:
        with tempfile.TemporaryFile() as file:
            write_snapshot(project, file, with_votes)
            yield Dataset(file, None)
        return
    release.check_frozen()
    with ExitStack() as stack:
        try:
            dataset = Dataset(stack.enter_context(default_storage.open(release.file_name)), release)
        except (FileNotFoundError, BadZipFile) as error:
            raise BadInput(
                f"The stored file of the release {release} is missing or damaged. Take it from a backup."
            ) from error
        yield dataset
