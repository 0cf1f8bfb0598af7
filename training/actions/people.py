"""The people that a proposer and a linker find, for models that do not find their own."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from core.boxes import WHOLE_PICTURE
from detection.proposer import LIKELY, Proposer
from linking.tracker import Sighting, identify
from movies.video.containers import MAX_DURATION_MS
from training.actions.footage import Example, Source

if TYPE_CHECKING:
    from linking.linker import Linker


def least_score(proposer: Proposer) -> float:
    """Lower than for annotators: a doubtful box costs them time, but here it only ranks lower."""
    return LIKELY * proposer.threshold


def find_people(
    source: Source, sightings: Iterable[Sighting], linker: "Linker", interval_ms: int
) -> list[Example]:
    identified = identify(
        lambda start_ms: source.frames(start_ms, MAX_DURATION_MS, None), sightings, linker, interval_ms
    )
    return [example_of(sighting.still.time_ms, sighting.people, ids) for sighting, ids in identified]


def example_of(time_ms: int, people: ArrayLike, ids: Iterable[int]) -> Example:
    """`people` is (n, 5): corners and a score."""
    rows = np.asarray(people, np.float32).reshape(-1, 5)
    return Example(time_ms, rows[:, :4], np.fromiter(ids, np.int64), rows[:, 4])


def scene_example(time_ms: int, individuals: Sequence[int]) -> Example:
    """A whole scene's keyframe, on which there is nobody to find."""
    return example_of(time_ms, [(*WHOLE_PICTURE, 1)] * len(individuals), individuals)
