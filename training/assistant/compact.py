"""Shrinks a look's features: to a description that is stored, and then to the few numbers of a row."""

from functools import cache

import numpy as np

# A description's blocks, each with its width and its share of a row's variance.
BLOCKS = {
    "whole": (128, 0.25),
    "stripes": (128, 0.25),
    "flow": (96, 0.25),
    "speeds": (12, 0.25),
    "path and place": (11, 0.15),
}
WIDTHS = [width for width, _ in BLOCKS.values()]
SIZE = sum(WIDTHS)
COMPONENTS = 96
SAMPLE = 20_000


def described(features: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, SIZE) float16, for (n, layout.SIZE) features. It depends on no other footage, so it can be kept."""
    from training.actions.frozen.layout import PARTS  # which loads OpenCV

    *wide, speeds, path = np.split(features.astype(np.float32), np.cumsum(PARTS)[:-1], 1)
    narrow = [block @ _projection(block.shape[1], width) for block, width in zip(wide, WIDTHS, strict=False)]
    return np.hstack([*narrow, speeds, path, boxes]).astype(np.float16)


@cache
def _projection(size: int, width: int) -> np.ndarray:
    """Random, which keeps distances, but the same everywhere: NumPy never changes what RandomState draws."""
    return (np.random.RandomState(0).standard_normal((size, width)) / np.sqrt(size)).astype(np.float32)


def components(descriptions: list[np.ndarray]) -> np.ndarray:
    """(n, COMPONENTS) float32: the main ways in which the descriptions of some movies vary, joined."""
    count = sum(map(len, descriptions))
    if not count:
        return np.zeros((0, COMPONENTS), np.float32)
    sample = np.concatenate([own[:: -(-count // SAMPLE)] for own in descriptions], dtype=np.float32)
    centre = sample.mean(0)
    variances = np.add.reduceat(sample.var(0, np.float64), np.cumsum([0, *WIDTHS[:-1]]))
    shares = np.array([share for _, share in BLOCKS.values()])
    scale = np.repeat(np.sqrt(shares / variances.clip(1e-6)) * (variances > 1e-6), WIDTHS).astype(np.float32)
    sample = (sample - centre) * scale
    axes = scale[:, None] * np.linalg.eigh(sample.T @ sample)[1][:, -COMPONENTS:]
    return np.concatenate([(own - centre) @ axes for own in descriptions])
