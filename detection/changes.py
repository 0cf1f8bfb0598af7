"""Tells whether a still shows anything that the last one looked at did not."""

import cv2
import numpy as np

LONG_SIDE = 480  # of the thumbnails compared, on which the smallest people found are six pixels tall
CELL = 8
NEAR = np.ones((3, 3), np.uint8)
# A pixel has changed if it differs by this share of the picture's contrast, within these levels of 255.
CONTRAST_SHARE, LEAST_LEVELS, MOST_LEVELS = 0.4, 4, 18
NOISE_FACTOR, MOST_NOISE = 6, 4  # or by this many times the usual difference, where the camera is noisy
MOST_DRIFT = 0.1  # in overall brightness, as daylight changes
# A small patch that changes on this many stills in a row, with nobody in it, is a clock or a screen.
RESTLESS_STILLS, RESTLESS_SHARE = 30, 0.03
LONGEST_REST = 60  # stills, after which it looks again whatever it sees


class ChangeWatch:
    """It compares with the last still looked at, and not the one before, so that slow changes add up."""

    def __init__(self) -> None:
        self._looked_at = self._previous = np.empty((0, 0, 3), np.uint8)
        self._streaks = np.empty((0, 0), int)
        self._rested = 0

    def is_new(self, still: np.ndarray, people: np.ndarray) -> bool:
        """If so, the caller looks at it. `people` are the (n, 4+) boxes last found, in 0..1."""
        thumbnail = _thumbnail(still)
        if thumbnail.shape == self._previous.shape:
            moving = _widened(_changed_cells(thumbnail, self._previous))
            self._streaks = (self._streaks + 1) * moving
            changed = _changed_cells(thumbnail, self._looked_at) & ~self._restless(people)
            new = bool(changed.any()) or self._rested >= LONGEST_REST
        else:
            self._streaks, new = np.zeros_like(_changed_cells(thumbnail, thumbnail), int), True
        self._previous, self._rested = thumbnail, 0 if new else self._rested + 1
        if new:
            self._looked_at = thumbnail
        return new

    def _restless(self, people: np.ndarray) -> np.ndarray:
        restless = _widened(self._streaks >= RESTLESS_STILLS)
        if restless.mean() > RESTLESS_SHARE:
            return np.zeros_like(restless)
        for x1, y1, x2, y2 in (people[:, :4] * np.tile(restless.shape[::-1], 2)).astype(int):
            restless[max(y1 - 1, 0) : y2 + 2, max(x1 - 1, 0) : x2 + 2] = False
        return restless


def _thumbnail(still: np.ndarray) -> np.ndarray:
    height, width = still.shape[:2]
    scale = min(1, LONG_SIDE / max(height, width))
    size = [CELL * max(1, round(side * scale / CELL)) for side in (width, height)]
    return cv2.blur(cv2.resize(still, size, interpolation=cv2.INTER_AREA), (3, 3))


def _changed_cells(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    (means, deviations), earlier = cv2.meanStdDev(now), np.mean(cv2.mean(before)[:3])
    gain = np.clip(means.mean() / max(earlier, 1), 1 - MOST_DRIFT, 1 + MOST_DRIFT)
    before = cv2.convertScaleAbs(before, alpha=gain)
    # Against the darkest and lightest of its neighbours, so that a pixel's worth of shaking is no change.
    lighter, darker = cv2.subtract(now, cv2.dilate(before, NEAR)), cv2.subtract(cv2.erode(before, NEAR), now)
    difference = np.maximum.reduce(cv2.split(np.maximum(lighter, darker)))
    noise = min(np.median(cv2.absdiff(now, before)[::CELL, ::CELL]), MOST_NOISE)
    levels = np.clip(CONTRAST_SHARE * deviations.mean(), LEAST_LEVELS, MOST_LEVELS)
    greatest = cv2.dilate(difference, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]
    return greatest > max(levels, NOISE_FACTOR * noise)


def _widened(cells: np.ndarray) -> np.ndarray:
    return cv2.dilate(cells.astype(np.uint8), NEAR).astype(bool)
