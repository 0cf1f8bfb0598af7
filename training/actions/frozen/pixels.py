"""Decodes footage once for all the crops and motion that are wanted of it. Helper processes run this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linking.flow import follow_camera
from training.actions.crew import Crew
from training.actions.footage import Footage
from training.actions.frozen import appearance, motion
from training.actions.frozen.appearance import Appearance, Crop
from training.actions.frozen.motion import STEP_MS, Motion, Step


class Wanted(NamedTuple):
    kind: int
    look: int
    box: np.ndarray
    side: int | None  # of a crop, or None for a step of motion


def described(
    footage: Footage, appearances: Sequence[Appearance], moves: Motion, crew: Crew
) -> list[np.ndarray]:
    """The rows of each of `appearances`, and then of `moves`."""
    plan = defaultdict(list)
    kinds = [*((one.wanted, one.side) for one in appearances), (moves.wanted, None)]
    for kind, (wanted, side) in enumerate(kinds):
        for time, look, box in wanted:
            plan[time].append(Wanted(kind, look, box, side))
    for kind, look, found in crew.read_in_pieces(_read, footage, plan, moves.covered, reach_ms=STEP_MS):
        if isinstance(found, Step):
            moves.add(look, found)
        else:
            appearances[kind].add(look, found)
    return [*(one.rows() for one in appearances), moves.rows()]


def _read(
    footage: Footage, plan: Mapping[int, list[Wanted]], covered: Mapping[int, np.ndarray]
) -> Iterator[tuple[int, int, Crop | Step]]:
    steps = {time: own for time in plan if (own := [one for one in plan[time] if not one.side])}
    times, search = sorted({*plan, *(time + STEP_MS for time in steps)}), motion.flow_search()
    earlier: np.ndarray = np.empty((0, 0))
    for time, frame in zip(times, footage.decoded_at(times, appearance.SHORT_SIDE), strict=True):
        picture = None
        for kind, look, box, side in plan.get(time, ()):
            if side:
                picture = frame.quick_rgb() if picture is None else picture
                yield kind, look, appearance.crop(picture, box, side)
        if time in steps or time - STEP_MS in steps:
            later = replace(frame, size=frame.renderer.layout.fitted(motion.SHORT_SIDE)).grey()
            if time - STEP_MS in steps:
                camera = follow_camera([earlier, later], covered[time - STEP_MS])
                for kind, look, box, _ in steps[time - STEP_MS]:
                    yield kind, look, motion.step(search, earlier, later, camera, box)
            earlier = later
