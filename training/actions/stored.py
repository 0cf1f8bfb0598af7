"""A project's movies as footage: with a release's labels, or with the people that its proposer finds."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage, storages

from detection.proposals import proposer_name, proposer_of
from detection.scene_boxes import people_in
from linking.stored_links import stored_linker
from linking.tracker import PROPOSER_BATCH, Sighting
from movies.addresses import withheld_times
from movies.cutting import Still
from movies.decoding import Frame
from movies.files import folder_name, read_frames, read_parts, read_still
from movies.models import Keyframe, Movie, Part
from releases.dataset import Dataset
from training.actions.examples import examples_by_movie
from training.actions.footage import Example, Footage, ProxyExcerpt, withheld_spans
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
    """No frame of a flagged or excluded keyframe is shown."""
    span, step = (movie.cut_from_ms, movie.cut_to_ms), movie.interval_ms
    withheld = withheld_spans(sorted(withheld_times(movie, 0, movie.cut_to_ms + step)), step)
    return Footage(movie.name, source_of(movie), *span, step, examples, withheld_ms=withheld)


def labelled_examples(dataset: Dataset, split: str, spec: Spec) -> dict[str, list[Example]]:
    """By the movie's name in the dataset."""
    return examples_by_movie(dataset.batches(split), dataset.unknown(split), [one.id for one in spec.classes])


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
        proposer, linker = proposer_of(project), stored_linker(project.linker_weights)
        sightings = _sightings(keyframes, proposer, report)
        examples = find_people(source, sightings, linker, movie.interval_ms, proposer.threshold)
        rows = [
            (e.time_ms, np.column_stack([e.boxes, e.scores]).tolist(), e.people.tolist()) for e in examples
        ]
        return json.dumps(rows).encode()

    proposer = proposer_name(project) or proposer_of(project).name
    key = (proposer, project.subject, project.linker_weights, [keyframe.time_ms for keyframe in keyframes])
    found = source.cached(f"people-2-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}", find)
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
