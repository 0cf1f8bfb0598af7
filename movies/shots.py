"""Finds hard cuts between shots, on thumbnails.

A frame starts a new shot if it changes far more than its neighbours do, the old picture does not come back, and
neither motion nor a change of light explains the new one. Only frames within `CONTEXT_MS` have a say, so a
resumed pass finds the same cuts.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

CONTEXT_MS = 500
SIDE = 64  # of a thumbnail

_LEAST_CHANGE = 1.0
# (how many times the usual change, what share of the picture is new). The second is a jump cut in one scene.
_CUTS = ((1.6, 0.5), (4.0, 0.12))
_PATCH, _REACH = 12, 5
_FLAT, _MATCH, _NEW_COLOUR = 4.0, 0.8, 30


@dataclass(frozen=True)
class _Step:
    time_ms: int
    before: np.ndarray
    after: np.ndarray
    change: float


class ShotCuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._recent: deque[_Step] = deque()
        self._unjudged: deque[_Step] = deque()
        self._cuts_ms: deque[int] = deque()

    def add(self, time_ms: int, thumbnail: np.ndarray) -> None:
        """Takes each frame in turn, as (SIDE, SIDE, 3) uint8 YUV."""
        self._judge(time_ms - CONTEXT_MS)
        while self._recent and self._recent[0].time_ms <= time_ms - 2 * CONTEXT_MS:
            self._recent.popleft()
        if self._last is not None:
            step = _Step(time_ms, self._last, thumbnail, _change(self._last, thumbnail))
            self._recent.append(step)
            if step.change >= _LEAST_CHANGE:
                self._unjudged.append(step)
        self._last = thumbnail

    def between(self, after_ms: int, until_ms: int) -> bool:
        """Whether a shot starts in (after_ms, until_ms]. Ask in order, once the context has been added."""
        self._judge(until_ms)
        while self._cuts_ms and self._cuts_ms[0] <= after_ms:
            self._cuts_ms.popleft()
        return bool(self._cuts_ms) and self._cuts_ms[0] <= until_ms

    def _judge(self, until_ms: int) -> None:
        while self._unjudged and self._unjudged[0].time_ms <= until_ms:
            step = self._unjudged.popleft()
            earlier = [other for other in self._recent if 0 < step.time_ms - other.time_ms < CONTEXT_MS]
            later = [other for other in self._recent if 0 < other.time_ms - step.time_ms < CONTEXT_MS]
            if _is_cut(earlier, step, later):
                self._cuts_ms.append(step.time_ms)


def _is_cut(earlier: list[_Step], step: _Step, later: list[_Step]) -> bool:
    usual = max(_usual_change(earlier), _usual_change(later))
    cuts = _CUTS if earlier and later else _CUTS[:1]
    needed = [share for times, share in cuts if step.change > times * usual]
    if not needed:
        return False
    # After a flash, or something passing the lens, frames on the two sides are alike again.
    pairs = [(other.before, step.after) for other in earlier] + [
        (step.before, other.after) for other in later
    ]
    closest = min([(step.before, step.after), *pairs], key=lambda pair: _change(*pair))
    return _change(*closest) > step.change / 2 and _new_share(*closest) >= min(needed)


def _change(before: np.ndarray, after: np.ndarray) -> float:
    return cv2.norm(before, after, cv2.NORM_L1) / SIDE**2


def _usual_change(steps: list[_Step]) -> float:
    """A high quantile, as footage may repeat its frames."""
    return sorted(step.change for step in steps)[len(steps) * 4 // 5] if steps else 0


def _new_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of patches with no likeness nearby in the other frame, where it is or after the camera's move."""
    old, new = (picture[..., 0].astype(np.float32) for picture in (before, after))
    (dx, dy), _ = cv2.phaseCorrelate(
        old.copy(), new.copy(), cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)
    )
    shares = []
    for x, y in {(0, 0), (round(dx), round(dy))}:
        if max(abs(x), abs(y)) <= SIDE // 2:
            shares.append(_unmatched(_shifted(before, -x, -y), _shifted(after, x, y)))
    return min(shares)


def _shifted(picture: np.ndarray, x: int, y: int) -> np.ndarray:
    return picture[max(y, 0) : SIDE + min(y, 0), max(x, 0) : SIDE + min(x, 0)]


def _unmatched(before: np.ndarray, after: np.ndarray) -> float:
    """Correlation ignores brightness and contrast. Patches that are blank in both frames say nothing."""
    lumas = [picture[..., 0].astype(np.float32) for picture in (before, after)]
    colour_shift = np.abs(before[..., 1:].astype(np.float32) - after[..., 1:]).sum(axis=2)
    height, width = colour_shift.shape
    corners = [
        (y, x)
        for y in range(0, height - _PATCH + 1, _PATCH // 2)
        for x in range(0, width - _PATCH + 1, _PATCH // 2)
    ]
    verdicts = []
    for y, x in corners:
        patch = np.s_[y : y + _PATCH, x : x + _PATCH]
        around = np.s_[max(0, y - _REACH) : y + _PATCH + _REACH, max(0, x - _REACH) : x + _PATCH + _REACH]
        busier, other = sorted(lumas, key=lambda luma: -luma[patch].std())
        if colour_shift[patch].mean() > _NEW_COLOUR:
            verdicts.append(True)
        elif busier[patch].std() > _FLAT:
            verdicts.append(
                cv2.matchTemplate(other[around], busier[patch], cv2.TM_CCOEFF_NORMED).max() < _MATCH
            )
    return sum(verdicts) / max(len(verdicts), len(corners) / 2)
