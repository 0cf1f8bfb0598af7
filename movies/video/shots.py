"""Finds hard cuts between shots, on thumbnails.

A frame starts a new shot if it changes far more than its neighbours do, the old picture does not come back,
and neither motion nor a change of light explains the new one. Only frames within `CONTEXT_MS` have a say, so
a resumed pass finds the same cuts.
"""

from collections import deque
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

CONTEXT_MS = 500
SIDE = 64  # of a thumbnail


class _Evidence(NamedTuple):
    times_usual: float  # the change, against that of the frames around
    new_share: float  # of the picture


_NEW_SCENE = _Evidence(1.6, 0.5)
_JUMP = _Evidence(2.5, 0.1)  # the same scene at another moment
_NEW_SHARE_WITHOUT_CONTEXT = 0.8  # at two frames a second or fewer, much changes within a shot
_LEAST_CHANGE = 1.0  # in levels of 255, as are the next two
_BLANK, _NEW_COLOUR = 4.0, 30
_PATCH, _REACH, _BLUR = 12, 5, 0.6  # in pixels
_MATCH = 0.8  # the correlation at which two patches show the same thing


@dataclass(frozen=True)
class _Step:
    time_ms: int
    before: np.ndarray
    after: np.ndarray
    change: float
    is_join: bool  # any time may have passed, however alike the pictures are


class ShotCuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._recording = 0
        self._recent: deque[_Step] = deque()
        self._unjudged: deque[_Step] = deque()
        self._cuts_ms: deque[int] = deque()

    def add(self, time_ms: int, thumbnail: np.ndarray, recording: int) -> None:
        """Takes each frame in turn, as (SIDE, SIDE, 3) uint8 YUV."""
        self._judge(time_ms - CONTEXT_MS)
        while self._recent and self._recent[0].time_ms <= time_ms - 2 * CONTEXT_MS:
            self._recent.popleft()
        if self._last is not None:
            step = _Step(
                time_ms, self._last, thumbnail, _change(self._last, thumbnail), recording != self._recording
            )
            self._recent.append(step)
            if step.is_join or step.change >= _LEAST_CHANGE:
                self._unjudged.append(step)
        self._last, self._recording = thumbnail, recording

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
            if step.is_join or _is_cut(earlier, step, later):
                self._cuts_ms.append(step.time_ms)


def _is_cut(earlier: list[_Step], step: _Step, later: list[_Step]) -> bool:
    usual = max(_usual_change(earlier), _usual_change(later))
    if step.change <= _NEW_SCENE.times_usual * usual:
        return False
    # After a flash, or something passing the lens, frames on the two sides are alike again.
    pairs = product([old.before for old in (step, *earlier)], [new.after for new in (step, *later)])
    before, after = min(pairs, key=lambda pair: _change(*pair))
    if _change(before, after) < step.change / 2:
        return False
    # With no neighbours to compare with, every frame gets this far. Most need no steadying to be ruled out.
    if not (earlier or later or _is_new(before, after, _NEW_SCENE.new_share)):
        return False
    before, after = min([(before, after), _steadied(before, after)], key=lambda pair: _relit_change(*pair))
    share = _NEW_SCENE.new_share if earlier or later else _NEW_SHARE_WITHOUT_CONTEXT
    if earlier and later and _relit_change(before, after) > _JUMP.times_usual * usual:
        share = _JUMP.new_share
    return _is_new(before, after, share)


def _change(before: np.ndarray, after: np.ndarray) -> float:
    return cv2.norm(before, after, cv2.NORM_L1) * 3 / before.size


def _usual_change(steps: list[_Step]) -> float:
    """A high quantile, as footage may repeat its frames."""
    return sorted(step.change for step in steps)[len(steps) * 4 // 5] if steps else 0


def _steadied(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the two frames both see, if the camera moved between them."""
    old, new = (picture[..., 0].astype(np.float32) for picture in (before, after))
    shift, _ = cv2.phaseCorrelate(old, new, cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F))
    x, y = np.clip(np.nan_to_num(shift), -SIDE / 2, SIDE / 2)
    size, middle = (int(SIDE - abs(x)), int(SIDE - abs(y))), (SIDE - 1) / 2
    return (
        cv2.getRectSubPix(before, size, (middle - x / 2, middle - y / 2)),
        cv2.getRectSubPix(after, size, (middle + x / 2, middle + y / 2)),
    )


def _relit_change(before: np.ndarray, after: np.ndarray) -> float:
    """The change that is left once the first frame has been given the second one's levels."""
    old, new = before.reshape(-1, 3), after.reshape(-1, 3)
    relit = np.empty_like(old)
    np.put_along_axis(relit, old.argsort(axis=0, kind="stable"), np.sort(new, axis=0), axis=0)
    return _change(relit, new)


def _is_new(before: np.ndarray, after: np.ndarray, share: float) -> bool:
    """Whether this share of patches has no likeness nearby in the other frame. Blank ones count by hue."""
    old, new = (cv2.GaussianBlur(picture.astype(np.float32), (0, 0), _BLUR) for picture in (before, after))
    lumas = old[..., 0].copy(), new[..., 0].copy()
    old_u, old_v, new_u, new_v = (picture[..., plane] - 128 for picture in (old, new) for plane in (1, 2))
    hue_turns = (abs(old_u - new_u) + abs(old_v - new_v) > _NEW_COLOUR) & (old_u * new_u + old_v * new_v <= 0)
    recoloured = _patch_means(hue_turns.astype(np.float32)) > 0.5
    means = [_patch_means(luma) for luma in lumas]
    spreads = [np.sqrt(abs(_patch_means(luma**2) - mean**2)) for luma, mean in zip(lumas, means, strict=True)]
    busy = (np.maximum(*spreads) > _BLANK) & ~recoloured
    # Correlation ignores brightness and contrast. Only what is unlike in place has to be searched for.
    covariance = _patch_means(lumas[0] * lumas[1]) - means[0] * means[1]
    unlike = busy & ((covariance < _MATCH * spreads[0] * spreads[1]) | (np.minimum(*spreads) < 1))
    spare = (recoloured | unlike).sum() - share * max((recoloured | busy).sum(), busy.size / 2)
    for row, column in np.argwhere(unlike):
        if spare < 0:
            break
        y, x = row * _PATCH // 2, column * _PATCH // 2
        busier, other = lumas if spreads[0][row, column] >= spreads[1][row, column] else lumas[::-1]
        around = other[max(0, y - _REACH) : y + _PATCH + _REACH, max(0, x - _REACH) : x + _PATCH + _REACH]
        likeness = cv2.matchTemplate(around, busier[y : y + _PATCH, x : x + _PATCH], cv2.TM_CCOEFF_NORMED)
        spare -= likeness.max() >= _MATCH
    return bool(spare >= 0)


def _patch_means(plane: np.ndarray) -> np.ndarray:
    """Of patches that overlap by half."""
    sums = cv2.integral(plane, sdepth=cv2.CV_64F)[:: _PATCH // 2, :: _PATCH // 2]
    return (sums[2:, 2:] - sums[:-2, 2:] - sums[2:, :-2] + sums[:-2, :-2]) / _PATCH**2
