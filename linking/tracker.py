"""Gives the people in a video file ids that last from keyframe to keyframe, with no database."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from core.boxes import unmoved
from core.errors import BadInput
from detection.calibration import FLOOR
from detection.mending import mend
from detection.tracks import REACH, Scene
from linking.frame_picker import FramePicker, adjacent
from linking.linker import Linker, View
from movies.cutting import CutPlan, Still, stills
from movies.decoding import Frame
from movies.video import shots
from movies.video.containers import MAX_DURATION_MS

if TYPE_CHECKING:
    from detection.proposer import Proposer

PROPOSER_BATCH = 10


@dataclass(frozen=True)
class Sighting:
    """A keyframe, and its people as (n, 5): x1, y1, x2, y2 and a score."""

    still: Still
    picture: np.ndarray
    people: NDArray[np.float64]


def proposed(
    video: Path, interval_ms: int, proposer: "Proposer", threshold: float | None = None
) -> Iterator[Sighting]:
    """The boxes that annotators would be given, or else every candidate over `threshold`."""
    if threshold is None:
        sightings = _mended(_seen(video, interval_ms, proposer, FLOOR), interval_ms, proposer.threshold)
    else:
        sightings = _seen(video, interval_ms, proposer, threshold)
    return (replace(sighting, people=sighting.people.round(3)) for sighting in sightings)


def _mended(sightings: Iterable[Sighting], interval_ms: int, threshold: float) -> Iterator[Sighting]:
    window = deque[Sighting | None]([None] * 2 * REACH, maxlen=2 * REACH + 1)
    for latest in chain(sightings, [None] * REACH):
        window.append(latest)
        if middle := window[REACH]:
            near = [each for each in window if each and not each.still.damaged]
            cuts = [each.still.time_ms for each in near if each.still.shot_cut]
            height, width = middle.picture.shape[:2]
            scene = Scene(
                {each.still.time_ms: each.people for each in near}, cuts, interval_ms, width / height
            )
            people = middle.people if middle.still.damaged else mend(scene, middle.still.time_ms, threshold)
            yield replace(middle, people=people)


def _seen(video: Path, interval_ms: int, proposer: "Proposer", threshold: float) -> Iterator[Sighting]:
    """Nobody is found on a damaged keyframe, since its picture may be of another moment."""
    remaining = stills(video, CutPlan(interval_ms))
    while batch := list(islice(remaining, PROPOSER_BATCH)):
        pictures = [_picture(still) for still in batch]
        for still, picture, people in zip(
            batch, pictures, proposer.propose(pictures, threshold), strict=True
        ):
            yield Sighting(still, picture, people[:0] if still.damaged else people)


def given(video: Path, people: dict[int, NDArray[np.float64]]) -> Iterator[Sighting]:
    """The keyframes are the times that `people` names, and no others."""
    if not people:
        return
    window = min(people), max(people) + shots.CONTEXT_MS
    last_ms = -1
    for still in stills(video, CutPlan(MAX_DURATION_MS, window=window, extra_times_ms=tuple(people))):
        last_ms = still.time_ms
        yield Sighting(still, _picture(still), people[last_ms])
    if last_ms < max(people):
        raise BadInput(f"The video ends before the boxes at {max(people) / 1000:g} s.")


def identify(
    frames_from: Callable[[int], Iterator[Frame]],
    sightings: Iterable[Sighting],
    linker: Linker,
    interval_ms: int,
) -> Iterator[tuple[Sighting, list[int]]]:
    """Each keyframe with its people's ids, which count from 0."""
    new_ids = count()
    picker = None
    before, before_ms, before_ids = None, 0, list[int]()
    for sighting in sightings:
        after, after_ms = View(sighting.picture, sighting.people[:, :4]), sighting.still.time_ms
        carried: dict[int, int] = {}
        if (
            before
            and len(after.boxes)
            and adjacent(before_ms, after_ms, interval_ms)
            and not sighting.still.shot_cut
        ):
            if unmoved(before.boxes, after.boxes):
                carried = dict(enumerate(before_ids))
            else:
                picker = picker or FramePicker(frames_from(before_ms))
                links = linker.link(before, after, picker.between(before_ms, after_ms))
                carried = {link.after: before_ids[link.before] for link in links}
        ids = [carried[index] if index in carried else next(new_ids) for index in range(len(after.boxes))]
        yield sighting, ids
        before, before_ms, before_ids = after if ids else None, after_ms, ids


def _picture(still: Still) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(still.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
