"""Compares people by the colours in horizontal stripes of their crops."""

import cv2
import numpy as np
from numpy.typing import NDArray

from linking.crops import HEIGHT, STRIPES, Crops

BINS = (8, 4, 4)  # hue, saturation, value
# Histograms at this Hellinger distance are as likely to be one person as two.
EVEN_DISTANCE, ODDS_PER_DISTANCE = 0.55, 20


def histograms(crops: Crops) -> NDArray[np.float64]:
    """(n, STRIPES, bins), each stripe summing to one."""
    size = int(np.prod(BINS))
    stripe = (np.arange(HEIGHT) * STRIPES // HEIGHT)[:, None]
    counts = np.zeros((len(crops.pixels), STRIPES * size))
    for row, pixels, weights in zip(counts, crops.pixels, crops.weights, strict=True):
        levels = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL).astype(int) * BINS // 256
        bins = np.ravel_multi_index(tuple(levels.transpose(2, 0, 1)), BINS)
        row[:] = np.bincount((stripe * size + bins).ravel(), weights.ravel(), len(row))
    stripes = counts.reshape(-1, STRIPES, size)
    return stripes / stripes.sum(axis=2, keepdims=True)


def log_odds(before: NDArray[np.float64], after: NDArray[np.float64]) -> NDArray[np.float64]:
    overlap = np.einsum("isb,jsb->ij", np.sqrt(before), np.sqrt(after)) / STRIPES
    return ODDS_PER_DISTANCE * (EVEN_DISTANCE - np.sqrt(np.maximum(1 - overlap, 0)))
