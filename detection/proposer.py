"""The proposer: boxes around the subjects in a movie's keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torchvision.ops import nms

from detection.faster_rcnn import FasterRcnnDetector, WeightsUnavailable, coco_checkpoint, read_checkpoint
from formats.errors import BadInput

FASTER_RCNN = "faster-rcnn"
DETR = "detr"
DETR_SOURCE = "facebook/detr-resnet-50"


class Detector(Protocol):
    classes: dict[int, str]
    threshold: float
    resizable: bool

    def detect(
        self, stills: Sequence[np.ndarray], size: tuple[int, int], floor: float
    ) -> list[dict[str, torch.Tensor]]:
        """Normalised `boxes` with their `labels` and `scores` above `floor`, looking at (width, height)."""


@dataclass
class Proposer:
    name: str
    detector: Detector
    label: int

    @property
    def threshold(self) -> float:
        return self.detector.threshold

    @torch.inference_mode()
    def propose(self, stills: Sequence[np.ndarray], threshold: float | None = None) -> list[np.ndarray]:
        """For each RGB still, (n, 5): x1, y1, x2, y2 in 0..1 and the score, best first."""
        proposals = []
        for still in stills:
            scale = 512 / min(still.shape[:2])
            size = round(still.shape[1] * scale), round(still.shape[0] * scale)
            [found] = self.detector.detect([still], size, self.threshold if threshold is None else threshold)
            rows = torch.column_stack([found["boxes"].clamp(0, 1), found["scores"]])[
                found["labels"] == self.label
            ]
            proposals.append(rows[nms(rows[:, :4], rows[:, 4], 0.5)].double().cpu().numpy())
        return proposals


def load_proposer(name: str, subject: str = "person") -> Proposer:
    """`name` is faster-rcnn, detr, a Faster R-CNN checkpoint, or a Hugging Face detector's id or folder."""
    detector: Detector
    if name == FASTER_RCNN:
        detector = FasterRcnnDetector(coco_checkpoint())
    elif Path(name).is_file():
        detector = FasterRcnnDetector(read_checkpoint(Path(name), subject))
    else:
        from detection.hub_detector import HubDetector  # transformers takes seconds to import.

        detector = HubDetector(DETR_SOURCE if name == DETR else name)
    labels = {
        title.casefold(): label
        for label, title in detector.classes.items()
        if title not in ("N/A", "__background__")
    }
    if subject.casefold() not in labels:
        raise BadInput(
            f"The proposer “{name}” has no class “{subject}”. It knows: {', '.join(sorted(labels))}."
        )
    return Proposer(name, detector, labels[subject.casefold()])


def load_default(subject: str = "person") -> tuple[Proposer, str]:
    """Faster R-CNN, or DETR and a note that says why."""
    try:
        return load_proposer(FASTER_RCNN, subject), ""
    except WeightsUnavailable as error:
        return load_proposer(DETR, subject), f"{error} DETR proposes the boxes instead."
