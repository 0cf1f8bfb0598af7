"""Follows points on people, and on the scene, through the frames between two keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from linking.crops import hidden

# Points go on the head and trunk, as limbs swing and the sides of a box are mostly background.
ACROSS, DOWN = np.linspace(0.3, 0.7, 4), np.linspace(0.1, 0.6, 8)
ROUND_TRIP_PIXELS = 1
SCENE_GRID = np.linspace(0.05, 0.95, 10)
MIN_SCENE_POINTS = 10


@dataclass(frozen=True)
class Trails:
    """Where the points on each of n people went. Places are x + iy, in lengths of the picture's height."""

    ends: NDArray[np.complex128]  # (n, points); a lost point carries on at its average speed
    followed: NDArray[np.float64]  # (n, points): the share of the way for which it was seen


def places(
    boxes: NDArray[np.float64], aspect: float, across: NDArray, down: NDArray
) -> NDArray[np.complex128]:
    """A grid over each box: (n, len(down) * len(across))."""
    x1, y1, x2, y2 = boxes.T[:, :, None, None]
    grid = aspect * (x1 + across * (x2 - x1)) + 1j * (y1 + down[:, None] * (y2 - y1))
    return grid.reshape(len(boxes), len(down) * len(across))


@dataclass(frozen=True)
class Camera:
    """For each frame, what was at `place` in the first is at `zoom * place + shift`. A complex zoom turns."""

    zoom: NDArray[np.complex128]
    shift: NDArray[np.complex128]

    def reversed(self) -> "Camera":
        zoom = self.zoom[::-1] / self.zoom[-1]
        return Camera(zoom, self.shift[::-1] - zoom * self.shift[-1])


def follow_camera(frames: Sequence[np.ndarray], boxes: NDArray[np.float64]) -> Camera:
    """Fits each step to the scene outside `boxes`. Where too little of it shows, the camera stays put."""
    zoom, shift = [1 + 0j], [0j]
    x, y = (axis.reshape(-1, 1) for axis in np.meshgrid(SCENE_GRID, SCENE_GRID))
    clear = ~((x > boxes[:, 0]) & (x < boxes[:, 2]) & (y > boxes[:, 1]) & (y < boxes[:, 3])).any(axis=1)
    for earlier, later in pairwise(cv2.pyrDown(frame) for frame in frames):
        height, width = earlier.shape
        starts = (x * width / height + 1j * y)[clear, 0]
        ends, found = follow_points(earlier, later, starts)
        step_zoom, step_shift = _fit_similarity(starts[found], ends[found], tolerance=1 / height)
        zoom.append(step_zoom * zoom[-1])
        shift.append(step_zoom * shift[-1] + step_shift)
    return Camera(np.array(zoom), np.array(shift))


def follow_people(frames: Sequence[np.ndarray], boxes: NDArray[np.float64], camera: Camera) -> Trails:
    height, width = frames[0].shape
    starts = places(boxes, width / height, ACROSS, DOWN)
    seen = ~hidden(boxes, ACROSS, DOWN).reshape(starts.shape)
    latest, steps = starts.copy(), np.zeros(starts.shape, int)
    for earlier, later in pairwise(frames):
        moved, found = follow_points(earlier, later, latest[seen])
        seen[seen] = found
        latest[seen] = moved[found]
        steps += seen
    followed = steps / (len(frames) - 1)
    walked = (latest - camera.shift[steps]) / camera.zoom[steps] - starts
    in_scene = starts + walked / np.where(steps, followed, 1)
    return Trails(camera.zoom[-1] * in_scene + camera.shift[-1], followed)


def follow_points(earlier: np.ndarray, later: np.ndarray, starts: NDArray) -> tuple[NDArray, NDArray]:
    """Lucas-Kanade flow, believed where following it back again returns to the start."""
    if not len(starts):
        return starts, np.zeros(0, bool)
    pixels = _pairs(starts * len(earlier))
    there, found = _lucas_kanade(earlier, later, pixels)
    back, found_back = _lucas_kanade(later, earlier, there)
    returned = np.linalg.norm(back - pixels, axis=1) < ROUND_TRIP_PIXELS
    return there @ (1, 1j) / len(earlier), found & found_back & returned


def _lucas_kanade(
    earlier: np.ndarray, later: np.ndarray, pixels: NDArray
) -> tuple[NDArray, NDArray[np.bool_]]:
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        earlier, later, pixels, pixels.copy(), winSize=(9, 9), maxLevel=3, criteria=stop
    )
    return moved, found[:, 0] > 0


def _fit_similarity(starts: NDArray, ends: NDArray, tolerance: float) -> tuple[complex, complex]:
    if len(starts) >= MIN_SCENE_POINTS:
        matrix, agree = cv2.estimateAffinePartial2D(
            _pairs(starts), _pairs(ends), ransacReprojThreshold=tolerance
        )
        if agree.sum() >= MIN_SCENE_POINTS:
            return complex(*matrix[:, 0]), complex(*matrix[:, 2])
    return 1, 0


def _pairs(points: NDArray) -> NDArray[np.float32]:
    return np.column_stack([points.real, points.imag]).astype(np.float32)
