"""Finds the threshold that would have left annotators the fewest boxes to add or remove."""

import numpy as np

from core.boxes import iou_matrix

# Candidates are kept down to this score, so that the threshold can fall as well as rise.
FLOOR = 0.3
THRESHOLDS = np.arange(1000 * FLOOR, 1000) / 1000
MATCH_IOU = 0.5
# A sign test: the corrections saved must exceed chance by this many standard deviations.
EVIDENCE = 3


def hits(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Which of the (n, 4+) boxes, best first, are the first to find one of the (m, 4) true boxes."""
    free = iou_matrix(found[:, :4], truth)
    hit = np.zeros(len(found), bool)
    for index, overlaps in enumerate(free):
        if overlaps.max(initial=0) >= MATCH_IOU:
            hit[index] = True
            free[:, overlaps.argmax()] = 0
    return hit


def calibrate(scores: np.ndarray, hit: np.ndarray, default: float, evidence: float = EVIDENCE) -> float:
    """The best threshold for these candidates, or the default if that is nearly as good."""

    def gain(threshold: float) -> int:
        shown = hit[scores >= threshold]
        return 2 * int(shown.sum()) - len(shown)

    gains = np.array([gain(threshold) for threshold in THRESHOLDS])
    equally_good = THRESHOLDS[gains == gains.max()]
    best = float(equally_good[len(equally_good) // 2])
    affected = np.count_nonzero((scores >= best) != (scores >= default))
    return best if gain(best) - gain(default) > evidence * np.sqrt(affected) else default
