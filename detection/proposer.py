"""The proposer: boxes around the subjects in a movie's keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from core.boxes import area, iou_matrix
from core.errors import BadInput
from core.subjects import class_for, plain_classes
from detection.changes import ChangeWatch
from detection.faster_rcnn import (
    FasterRcnnDetector,
    WeightsUnavailable,
    coco_checkpoint,
    coco_file,
    read_checkpoint,
)
from detection.known_subjects import UnknownSubject
from detection.sources import CHECKPOINT_ENDINGS, DETR, DETR_SOURCE, FASTER_RCNN

# A GPU needs batches to keep busy. A CPU is fastest when one picture's features stay in its cache.
GPU_BATCH = 5
# Shares of the default threshold: enough to choose the resolution, and enough to earn a second opinion.
LIKELY, POSSIBLE = 0.85, 0.5

SAME_IOU = 0.6
INSIDE = 0.9
# A box inside another is usually a limb, or the torso again. A child in front of an adult scores higher.
CERTAIN = 0.99
# A head can outscore its own body, but not by much.
PART_AREA, WHOLE_SCORE = 1 / 3, 0.85
# Someone upright is about 0.4 times as wide as tall. At half of that, most of them is outside the picture.
SLIVER_SHAPE, AT_EDGE = 0.2, 0.005

# The short sides, in pixels, at which a detector looks at a still. Small people need the pixels; large ones
# are found faster, and more often in one piece, without them.
LEAST, FIRST, CROWD, GREATEST = 288, 416, 512, 800
LONGEST_SIDE = 1333
SUBJECT_PIXELS = 76
CELL = 32  # of the detectors' coarsest grid


class Detector(Protocol):
    classes: dict[int, str]
    threshold: float
    resizable: bool
    device: torch.device

    def detect(
        self, stills: Sequence[np.ndarray], size: tuple[int, int], floor: float
    ) -> list[dict[str, torch.Tensor]]:
        """Normalised `boxes` with their `labels` and `scores` above `floor`, looking at (width, height)."""


@dataclass
class Proposer:
    name: str
    detector: Detector
    label: int
    _watch: ChangeWatch = field(default_factory=ChangeWatch, init=False)
    # What it found on the last still that it looked at, and over which threshold.
    _found: np.ndarray = field(default_factory=lambda: np.empty((0, 5)), init=False)
    _asked: float | None = field(default=None, init=False)

    @property
    def threshold(self) -> float:
        return self.detector.threshold

    def propose(self, stills: Sequence[np.ndarray], threshold: float | None = None) -> list[np.ndarray]:
        """For consecutive RGB stills of one movie, (n, 5) each: x1, y1, x2, y2 in 0..1 and score, best first.

        A still on which nothing has changed gets the boxes of the last one looked at, in this call or before.
        """
        threshold = self.threshold if threshold is None else threshold
        # Taken until the end, so that a look that fails is not remembered as made.
        watch, self._watch = self._watch if threshold == self._asked else ChangeWatch(), ChangeWatch()
        new = [watch.is_new(still, self._found) for still in stills]
        looks = [self._found, *self._propose_afresh(list(compress(stills, new)), threshold)]
        self._watch, self._found, self._asked = watch, looks[-1], threshold
        return [looks[index].copy() for index in accumulate(new)]

    def _propose_afresh(self, stills: Sequence[np.ndarray], threshold: float) -> list[np.ndarray]:
        """The people on each still set the resolution for the next, and for a second look if need be."""
        floor = min(threshold, POSSIBLE * self.threshold)
        step = 1 if self.detector.device.type == "cpu" else GPU_BATCH
        proposals, side = [], first_side(stills[0].shape) if len(stills) else 0
        for start in range(0, len(stills), step):
            batch = stills[start : start + step]
            found = self._look(batch, side, floor)
            seen = np.concatenate(found)
            wanted = side_for(seen[seen[:, 4] >= LIKELY * self.threshold], batch[0].shape)
            if self.detector.resizable and not suits(side, wanted):
                found = self._look(batch, wanted, floor)
            side = wanted
            for still, boxes in zip(batch, found, strict=True):
                if POSSIBLE * self.threshold <= boxes[:, 4].max(initial=0) < self.threshold:
                    boxes = without_duplicates(
                        np.concatenate([boxes, self._look_in_mirror(still, side, floor)])
                    )
                proposals.append(without_slivers(boxes[boxes[:, 4] >= threshold], still.shape))
        return proposals

    def _look_in_mirror(self, still: np.ndarray, side: int, floor: float) -> np.ndarray:
        """A second opinion where the detector is sure of nobody, as happens when someone bends or lies."""
        [boxes] = self._look([still[:, ::-1].copy()], side, floor)
        boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
        return boxes

    @torch.inference_mode()
    def _look(self, stills: Sequence[np.ndarray], side: int, floor: float) -> list[np.ndarray]:
        found = []
        for one in self.detector.detect(stills, size_at(side, stills[0].shape), floor):
            rows = torch.column_stack([one["boxes"].clamp(0, 1), one["scores"]])[one["labels"] == self.label]
            found.append(without_duplicates(rows.cpu().double().numpy()))
        return found


def load_proposer(name: str, subject: str = "person") -> Proposer:
    """`name` is faster-rcnn, detr, a Faster R-CNN checkpoint, or a Hugging Face detector's id or folder."""
    detector: Detector
    if name == FASTER_RCNN:
        detector = FasterRcnnDetector(coco_checkpoint())
    elif Path(name).is_file():
        detector = FasterRcnnDetector(read_checkpoint(Path(name), subject))
    elif not Path(name).exists() and (Path(name).is_absolute() or name.endswith(CHECKPOINT_ENDINGS)):
        raise BadInput(f"The proposer “{name}” does not exist on the machine that runs the models.")
    else:
        from detection.hub_detector import hub_detector  # transformers takes seconds to import.

        detector = hub_detector(DETR_SOURCE if name == DETR else name, subject)
    labels = plain_classes(detector.classes)
    if not (found := class_for(subject, labels)):
        raise UnknownSubject(name, subject, labels)
    return Proposer(name, detector, labels[found])


def default_name() -> tuple[str, str]:
    """Faster R-CNN, or DETR and a note that says why."""
    try:
        coco_file()
    except WeightsUnavailable as error:
        return DETR, f"{error} DETR proposes the boxes instead."
    return FASTER_RCNN, ""


def load_default(subject: str = "person") -> tuple[Proposer, str]:
    name, note = default_name()
    return load_proposer(name, subject), note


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


def first_side(shape: tuple[int, ...]) -> int:
    """A small picture is enlarged only once its people turn out to need it."""
    return min(FIRST, max(LEAST, min(shape[:2])))


def side_for(boxes: np.ndarray, shape: tuple[int, ...]) -> int:
    """The short side at which the smaller of these (n, 4+) boxes are about SUBJECT_PIXELS long."""
    if not len(boxes):
        return FIRST
    height, width = shape[:2]
    lengths = ((boxes[:, 2:4] - boxes[:, :2]) * (width, height)).max(axis=1) / min(height, width)
    # Weighted by length, so that specks in the distance do not set the cost of the whole picture.
    small = np.quantile(lengths, 0.25, weights=lengths, method="inverted_cdf")
    # People in a crowd overlap, and it takes more cells to tell them apart.
    least = min(CROWD, LEAST + CELL * (len(boxes) - 1))
    return int(np.clip(CELL * round(SUBJECT_PIXELS / small / CELL), least, GREATEST))


def suits(side: int, wanted: int) -> bool:
    """Too few pixels lose people sooner than too many do."""
    return wanted / 1.25 <= side <= wanted * 1.5


def size_at(side: int, shape: tuple[int, ...]) -> tuple[int, int]:
    """Width and height with the given short side, or less where the picture is very long."""
    height, width = shape[:2]
    scale = min(side / min(height, width), LONGEST_SIDE / max(height, width))
    return max(CELL, round(width * scale)), max(CELL, round(height * scale))
