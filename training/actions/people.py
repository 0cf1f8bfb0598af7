"""The people that a proposer and a linker find, for models that do not find their own."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from core.boxes import WHOLE_PICTURE
from detection.proposer import LIKELY, Proposer
from linking.frame_picker import adjacent
from linking.tracker import Sighting, identify
from movies.video.containers import MAX_DURATION_MS
from training.actions.footage import Example, Source
from training.actions.steadying import People, steadied

if TYPE_CHECKING:
    from linking.linker import Linker


def least_score(proposer: Proposer) -> float:
    """Lower than for annotators: a doubtful box costs them time, but here it only ranks lower."""
    return LIKELY * proposer.threshold


def find_people(
    source: Source, sightings: Iterable[Sighting], linker: "Linker", interval_ms: int, threshold: float
) -> list[Example]:
    """`threshold` is the proposer's default one."""
    identified = identify(
        lambda start_ms: source.frames(start_ms, MAX_DURATION_MS, None), sightings, linker, interval_ms
    )
    times: list[int] = []
    shots: list[list[People]] = []
    follows = False
    for sighting, ids in identified:
        still = sighting.still
        if (
            not (follows and adjacent(times[-1], still.time_ms, interval_ms))
            or still.shot_cut
            or still.damaged
        ):
            shots.append([])
        times.append(still.time_ms)
        shots[-1].append(dict(zip(ids, sighting.people, strict=True)))
        follows = not still.damaged
    keyframes = (people for shot in shots for people in steadied(shot, interval_ms, threshold))
    return [
        example_of(time_ms, np.round(list(people.values()), 3), people)
        for time_ms, people in zip(times, keyframes, strict=True)
    ]


def example_of(time_ms: int, people: ArrayLike, ids: Iterable[int]) -> Example:
    """`people` is (n, 5): corners and a score."""
    rows = np.asarray(people, np.float32).reshape(-1, 5)
    return Example(time_ms, rows[:, :4], np.fromiter(ids, np.int64), rows[:, 4])


def scene_example(time_ms: int, individuals: Sequence[int]) -> Example:
    """A whole scene's keyframe, on which there is nobody to find."""
    return example_of(time_ms, [(*WHOLE_PICTURE, 1)] * len(individuals), individuals)
