"""Picks the frames that the linker follows people through, from one keyframe to the next."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from movies.decoding import Frame

STEP_MS = 100
LONG_SIDE = 640
# No point on a person can be followed for longer, so keyframes further apart get no frames.
MAX_SPAN_MS = 10_000


class FramePicker:
    """Reads `frames` once, so ask for spans in order. Spans that are skipped cost only their decoding."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = iter(frames)
        self._shown: Frame | None = None

    def between(self, start_ms: int, end_ms: int) -> list[NDArray[np.uint8]]:
        """Small grey pictures of what is on screen at both times and about every STEP_MS between."""
        if end_ms - start_ms > MAX_SPAN_MS:
            return []
        steps = max(1, round((end_ms - start_ms) / STEP_MS))
        shown = (self._at(start_ms + (end_ms - start_ms) * step // steps) for step in range(steps + 1))
        return [_small_and_grey(frame) for frame in shown if frame]

    def _at(self, time_ms: int) -> Frame | None:
        while not self._shown or self._shown.end_ms <= time_ms:
            following = next(self._frames, None)
            if not following:
                break
            self._shown = following
        return self._shown


def adjacent(earlier_ms: int, later_ms: int, interval_ms: int) -> bool:
    """A longer gap stands for a keyframe with nobody on it."""
    return later_ms - earlier_ms < 1.5 * interval_ms


def seconds_spanned(between: int) -> float:
    """How long a span was, from the number of frames picked for it."""
    return ((between - 1) * STEP_MS if between > 1 else MAX_SPAN_MS) / 1000


def _small_and_grey(frame: Frame) -> NDArray[np.uint8]:
    scale = min(1, LONG_SIDE / max(frame.size))
    width, height = (max(1, round(side * scale)) for side in frame.size)
    return replace(frame, size=(width, height)).grey()
