"""Box arithmetic. A box is x1, y1, x2, y2, normalised to the upright picture."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# On one keyframe, whether proposed, drawn or imported.
MOST_BOXES = 300
# Every box of a whole-scene project.
WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


def paired_iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """IoU of boxes at the same position in two arrays of shape (..., 4), which broadcast."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    width = np.maximum(np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0]), 0)
    height = np.maximum(np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1]), 0)
    shared = width * height
    union = area(a) + area(b) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def unmoved(before: Iterable[Sequence[float]], after: Iterable[Sequence[float]]) -> bool:
    """The very same boxes in the same order, as the proposer gives where nothing has changed."""
    return list(map(tuple, before)) == list(map(tuple, after))


def iou_matrix(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """IoU of every pair: (n, 4) and (m, 4) give (n, m)."""
    return paired_iou(np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4)))


def area(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
