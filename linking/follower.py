"""Follows one box through the footage, from keyframe to keyframe, with no model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.boxes import area, iou_matrix
from linking import flow

Box = NDArray[np.float64]

LEAST_POINTS = 6  # of the 32 on the trunk
BLIND_STEPS = 4  # for which someone is taken to walk on, where too few of their points can be followed
MOST_GROWTH = 1.02  # in a step
STILL_LEVELS = 2  # a patch that changes by less on average has not moved, even if it is too plain to follow
SAME_PERSON = 0.5  # a candidate that overlaps this much puts the box right again
LEAST_IN_VIEW = 0.5
# Between the grey levels of the trunk on one keyframe and the next, as a Hellinger distance.
MOST_CHANGE = 0.35


def follow(box: ArrayLike, spans: Iterable[tuple[Sequence[np.ndarray], Box]]) -> Iterator[Box]:
    """The box on each later keyframe, until its person leaves the picture or is lost.

    A span is the frames up to a keyframe, from `FramePicker.between`, and the proposer's candidates on it.
    """
    corners = np.array(box, float)
    for frames, candidates in spans:
        moved = _through(frames, corners) if len(frames) > 1 else None
        if moved is None or area(moved.clip(0, 1)) < LEAST_IN_VIEW * area(moved):
            return
        [overlaps] = iou_matrix(moved.clip(0, 1), candidates[:, :4])
        if overlaps.max(initial=0) >= SAME_PERSON:
            # The size is kept in part, since whoever drew the box may have been correcting such a candidate.
            moved = (moved + candidates[overlaps.argmax(), :4]) / 2
        looks = _greys(frames[0], corners), _greys(frames[-1], moved)
        if cv2.compareHist(*looks, cv2.HISTCMP_HELLINGER) > MOST_CHANGE:
            return
        corners = moved
        yield corners.clip(0, 1)


def _through(frames: Sequence[np.ndarray], box: Box) -> Box | None:
    """Median flow: each step moves and scales the box as most of a fresh grid of points in it does."""
    height, width = frames[0].shape
    scale = np.array([width / height, 1])
    shift, blind = 0j, 0
    for earlier, later in pairwise(frames):
        [starts] = flow.places(box[None], width / height, flow.ACROSS, flow.DOWN)
        ends, found = flow.follow_points(earlier, later, starts)
        growth = 1.0
        if found.sum() >= LEAST_POINTS:
            starts, ends, blind = starts[found], ends[found], 0
            shift = complex(np.median((ends - starts).real), np.median((ends - starts).imag))
            apart, later_apart = (np.abs(np.subtract.outer(each, each)) for each in (starts, ends))
            growth = np.median(later_apart[apart > 0] / apart[apart > 0]).clip(1 / MOST_GROWTH, MOST_GROWTH)
        elif cv2.absdiff(_patch(earlier, box), _patch(later, box)).mean() < STILL_LEVELS:
            shift = 0j
        elif (blind := blind + 1) > BLIND_STEPS:
            return None
        middle, half = (box[:2] + box[2:]) / 2 + [shift.real, shift.imag] / scale, (box[2:] - box[:2]) / 2
        box = np.concatenate([middle - growth * half, middle + growth * half])
    return box


def _patch(frame: np.ndarray, box: Box) -> np.ndarray:
    size = np.array(frame.shape[::-1])
    left, top = first = (box[:2] * size).astype(int).clip(0, size - 1)
    right, bottom = np.maximum((box[2:] * size).astype(int), first + 1)
    return frame[top:bottom, left:right]


def _greys(frame: np.ndarray, box: Box) -> np.ndarray:
    shares = np.array([[flow.ACROSS[0], flow.DOWN[0]], [flow.ACROSS[-1], flow.DOWN[-1]]])
    trunk = (box[:2] + shares * (box[2:] - box[:2])).ravel()
    counts = cv2.calcHist([_patch(frame, trunk)], [0], None, [32], [0, 256])
    return cv2.GaussianBlur(counts.reshape(-1, 1), (1, 7), 0)  # so that a change of light counts for little
