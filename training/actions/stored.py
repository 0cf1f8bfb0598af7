"""A project's movies as footage: with a release's labels, or with the people that its proposer finds."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage, storages

from detection.proposals import proposer_name, proposer_of
from detection.scene_boxes import people_in
from formats.annotations import BOX, KEYFRAME
from linking.stored_links import stored_linker
from linking.tracker import PROPOSER_BATCH, Sighting
from movies.cutting import Still
from movies.decoding import Frame
from movies.files import folder_name, read_frames, read_parts, read_still
from movies.models import Keyframe, Movie, Part
from releases.dataset import Dataset
from training.actions.footage import Example, Footage, ProxyExcerpt
from training.actions.model import ActionModel
from training.actions.people import example_of, find_people, least_score, scene_example
from training.actions.recipe import Spec
from training.actions.weights import load_model

if TYPE_CHECKING:
    from detection.proposer import Proposer


@dataclass(frozen=True)
class ProxySource:
    """A stored movie's frames. It needs the database only to mend, so other threads can read it."""

    storage: Storage
    parts: list[Part]  # in order
    cache_folder: str

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        return read_frames(self.parts, start_ms, end_ms, short_side)

    def excerpt(self, start_ms: int, end_ms: int) -> ProxyExcerpt:
        return ProxyExcerpt(list(read_parts(self.parts, start_ms, end_ms)))

    def read_cache(self, name: str) -> bytes:
        name = f"{self.cache_folder}/{name}"
        if not self.storage.exists(name):
            return b""
        with self.storage.open(name) as file:
            return file.read()

    def write_cache(self, name: str, content: bytes) -> None:
        self.storage.save(f"{self.cache_folder}/{name}", ContentFile(content))

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        if not (content := self.read_cache(name)):  # an empty one is damaged
            self.write_cache(name, content := make())
        return content


@lru_cache(maxsize=1)
def stored_model(weights_name: str) -> ActionModel:
    with default_storage.open(weights_name) as file:
        return load_model(file.read())


def source_of(movie: Movie) -> ProxySource:
    parts = list(movie.parts.order_by("index"))
    return ProxySource(storages["default"], parts, f"{folder_name(movie.pk)}/cache")


def footage_of(movie: Movie, examples: Sequence[Example]) -> Footage:
    source = source_of(movie)
    return Footage(movie.name, source, movie.cut_from_ms, movie.cut_to_ms, movie.interval_ms, examples)


def labelled_examples(dataset: Dataset, split: str, spec: Spec) -> dict[str, list[Example]]:
    """By the movie's name in the dataset."""
    columns = {entry.id: column for column, entry in enumerate(spec.classes)}
    column = pl.col("action_id").replace_strict(columns, default=None, return_dtype=pl.Int64)
    unasked = dataset.unknown(split).with_columns(column=column).drop_nulls("column")
    by_movie = (
        unasked.group_by(KEYFRAME).agg("column").partition_by("video_id", as_dict=True, include_key=False)
    )
    not_asked = {name: dict(rows.iter_rows()) for (name,), rows in by_movie.items()}
    return {
        name: _examples(rows, len(columns), not_asked.get(name, {}))
        for batch in dataset.batches(split)
        for (name,), rows in batch.with_columns(column=column).group_by("video_id", maintain_order=True)
    }


def _examples(rows: pl.DataFrame, classes: int, not_asked: Mapping[int, Sequence[int]]) -> list[Example]:
    """`rows` are one movie's, in order of time, with each box's together. `not_asked` is by time."""
    boxed = rows.drop_nulls("box_id").with_columns(row=pl.col("box_id").rle_id())
    people, labelled = boxed.unique("row", maintain_order=True), boxed.drop_nulls("column")
    labels = np.zeros((people.height, classes), bool)
    labels[labelled["row"].to_numpy(), labelled["column"].to_numpy()] = True
    boxes = people.select(BOX).to_numpy(order="c").astype(np.float32)
    ids, scores = people["person_id"].to_numpy(writable=True), np.ones(people.height, np.float32)
    times = rows["time_ms"].unique(maintain_order=True).to_list()
    starts = np.searchsorted(people["time_ms"].to_numpy(), [*times, times[-1] + 1])
    spans = map(slice, starts, starts[1:])
    return [
        Example(time_ms, boxes[span], ids[span], scores[span], labels[span], not_asked.get(time_ms, ()))
        for time_ms, span in zip(times, spans, strict=True)
    ]


def proposed_footage(
    movie: Movie, times_ms: Sequence[int] | None = None, report: Callable[[float], None] = lambda share: None
) -> Footage:
    """What the project's proposer and linker find on these keyframes, or on all, uncorrected."""
    project, wanted = movie.project, None if times_ms is None else set(times_ms)
    with_stills = movie.keyframes.filter(has_still=True).order_by("time_ms")
    keyframes = [keyframe for keyframe in with_stills if wanted is None or keyframe.time_ms in wanted]
    if project.whole_scene:
        people = people_in(movie)
        return footage_of(movie, [scene_example(keyframe.time_ms, people) for keyframe in keyframes])
    unpeopled = footage_of(movie, [])
    source = unpeopled.source

    def find() -> bytes:
        sightings = _sightings(keyframes, proposer_of(project), report)
        examples = find_people(source, sightings, stored_linker(project.linker_weights), movie.interval_ms)
        rows = [
            (e.time_ms, np.column_stack([e.boxes, e.scores]).tolist(), e.people.tolist()) for e in examples
        ]
        return json.dumps(rows).encode()

    proposer = proposer_name(project) or proposer_of(project).name
    key = (proposer, project.subject, project.linker_weights, [keyframe.time_ms for keyframe in keyframes])
    found = source.cached(f"people-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}", find)
    return replace(unpeopled, examples=[example_of(*row) for row in json.loads(found)])


def _sightings(
    keyframes: Sequence[Keyframe], proposer: "Proposer", report: Callable[[float], None]
) -> Iterator[Sighting]:
    for start in range(0, len(keyframes), PROPOSER_BATCH):
        report(start / len(keyframes))
        batch = keyframes[start : start + PROPOSER_BATCH]
        pictures = [read_still(keyframe.movie_id, keyframe.time_ms) for keyframe in batch]
        found = proposer.propose(pictures, least_score(proposer))
        for keyframe, picture, people in zip(batch, pictures, found, strict=True):
            yield Sighting(Still(keyframe.time_ms, b"", keyframe.shot_cut), picture, people.round(3))
