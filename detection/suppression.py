"""Keeps one box for each person, and none for someone who is mostly out of the picture."""

import numpy as np

from core.boxes import area, iou_matrix

SAME_IOU = 0.6
INSIDE = 0.9
# A box inside another is usually a limb, or the torso again. A child in front of an adult scores higher.
CERTAIN = 0.99
# A head can outscore its own body, but not by much.
PART_AREA, WHOLE_SCORE = 1 / 3, 0.85
# Someone upright is about 0.4 times as wide as tall. At half of that, most of them is outside the picture.
SLIVER_SHAPE, AT_EDGE = 0.2, 0.005


def without_duplicates(found: np.ndarray) -> np.ndarray:
    """Of (n, 5) corners and scores, those that repeat no better box, best first."""
    found = found[area(found) > 0]
    found = found[np.argsort(-found[:, 4], kind="stable")]
    iou, areas = iou_matrix(found[:, :4], found[:, :4]), area(found)
    shared = iou / (1 + iou) * np.add.outer(areas, areas)
    scores = found[:, 4]
    nested = (shared > INSIDE * np.minimum.outer(areas, areas)) & (scores[:, None] < CERTAIN)
    part = nested & (areas[:, None] < PART_AREA * areas) & (scores > WHOLE_SCORE * scores[:, None])
    repeats = (iou > SAME_IOU) | nested
    kept: list[int] = []
    for index in range(len(found)):
        if not (part[index].any() or repeats[index, kept].any()):
            kept.append(index)
    return found[kept]


def without_slivers(found: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Only the sides count: a low, wide box along the bottom may be someone who has fallen."""
    height, width = shape[:2]
    x1, y1, x2, y2 = found[:, :4].T
    at_side = (x1 < AT_EDGE) | (x2 > 1 - AT_EDGE)
    return found[~(at_side & ((x2 - x1) * width < SLIVER_SHAPE * (y2 - y1) * height))]
