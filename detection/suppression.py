"""Keeps one box for each person."""

import numpy as np

from geometry.boxes import area, iou_matrix

SAME_IOU = 0.6
INSIDE = 0.9
# A box inside another is usually a limb, or the torso again. A child in front of an adult scores higher.
CERTAIN = 0.99
# A head can outscore its own body, but not by much.
PART_AREA, WHOLE_SCORE = 1 / 3, 0.85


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
