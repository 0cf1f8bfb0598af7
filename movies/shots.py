"""Finds hard cuts between shots."""

import numpy as np

from movies.decoding import Frame

CONTEXT_MS = 500


class ShotCuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._cuts: list[int] = []

    def add(self, frame: Frame) -> None:
        tiny = frame.renderer.thumbnail(frame.decoded, 48).astype(np.int16)
        if self._last is not None and np.abs(tiny - self._last)[..., 0].mean() > 35:
            self._cuts.append(frame.time_ms)
        self._last = tiny

    def between(self, after_ms: int, until_ms: int) -> bool:
        self._cuts = [time for time in self._cuts if time > after_ms]
        return any(time <= until_ms for time in self._cuts)
