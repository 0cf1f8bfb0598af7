"""Shrinks a look's features: to a description that is stored, and then to the few numbers of a row."""

from functools import cache

import numpy as np

from training.actions.frozen.head import Standard

# How much of each of the head's blocks a description keeps.
WIDTHS = {
    "whole": 128,
    "stripes": 128,
    "flow either way": 128,
    "flow left or right": 32,
    "speeds": 12,
    "path": 7,
    "place": 4,
}
SIZE = sum(WIDTHS.values())
COMPONENTS = 128
SAMPLE = 20_000


def described(features: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, SIZE) float16, for (n, layout.SIZE) features. It depends on no other footage, so it can be kept."""
    from training.actions.frozen.layout import blocks_of  # which loads OpenCV

    blocks = blocks_of(features.astype(np.float32), np.hstack) | {"place": boxes}
    narrow = [blocks[name] @ _projection(blocks[name].shape[1], width) for name, width in WIDTHS.items()]
    return np.hstack(narrow).astype(np.float16)


@cache
def _projection(size: int, width: int) -> np.ndarray:
    """Random, which keeps distances, but the same everywhere: NumPy never changes what RandomState draws."""
    if size == width:
        return np.eye(size)
    return (np.random.RandomState(0).standard_normal((size, width)) / np.sqrt(size)).astype(np.float32)


def components(descriptions: list[np.ndarray]) -> np.ndarray:
    """(n, COMPONENTS) float32: the main ways in which the descriptions of some movies vary, joined."""
    count = sum(map(len, descriptions))
    if not count:
        return np.zeros((0, COMPONENTS), np.float32)
    sample = np.concatenate([own[:: -(-count // SAMPLE)] for own in descriptions], dtype=np.float32)
    blocks = dict(zip(WIDTHS, np.split(sample, np.cumsum(list(WIDTHS.values()))[:-1], 1), strict=True))
    standard = Standard.of(blocks)
    sample = standard(blocks)
    axes = standard.scale[:, None] * np.linalg.eigh(sample.T @ sample)[1][:, -COMPONENTS:]
    return np.concatenate([(own - standard.mean) @ axes for own in descriptions])
