"""Cuts people out of a still, and says which of their pixels are likely to show them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

HEIGHT, WIDTH = 128, 64
STRIPES = 4  # from head to foot


@dataclass(frozen=True)
class Crops:
    pixels: NDArray[np.uint8]  # (n, HEIGHT, WIDTH, 3), RGB
    weights: NDArray[np.float32]  # (n, HEIGHT, WIDTH), 0..1
    visible: NDArray[np.float64]  # (n,): the share of each person that nobody hides


def cut_crops(still: NDArray[np.uint8], boxes: NDArray[np.float64]) -> Crops:
    height, width = still.shape[:2]
    pixels = np.empty((len(boxes), HEIGHT, WIDTH, 3), np.uint8)
    for crop, box in zip(pixels, boxes * (width, height, width, height), strict=True):
        left, top = np.minimum(box[:2].astype(int), (width - 1, height - 1))
        right, bottom = np.maximum(np.ceil(box[2:]).astype(int), (left + 1, top + 1))
        crop[:] = cv2.resize(still[top:bottom, left:right], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    across, down = (np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT) + 0.5) / HEIGHT
    central = np.exp(-0.5 * ((across - 0.5) / 0.2) ** 2)
    behind = hidden(boxes, across, down)
    weights = (central * np.where(behind, 0.1, 1)).astype(np.float32)
    return Crops(pixels, weights, (central * ~behind).mean(axis=(1, 2)) / central.mean())


def hidden(boxes: NDArray[np.float64], across: NDArray, down: NDArray) -> NDArray[np.bool_]:
    """Which points of a grid over each box lie behind someone nearer: (n, len(down), len(across)).

    Of two people who overlap, the nearer is the one whose feet are lower in the picture.
    """
    x1, y1, x2, y2 = boxes.T[:, :, None]
    xs, ys = x1 + across * (x2 - x1), y1 + down * (y2 - y1)
    covered = np.zeros((len(boxes), len(down), len(across)), bool)
    for left, top, right, bottom in boxes:
        rows = (ys > top) & (ys < bottom) & (y2 < bottom)
        covered |= rows[:, :, None] & ((xs > left) & (xs < right))[:, None, :]
    return covered
