"""Faster R-CNN's two stages on the keyframe's conv4 features, for one class: a person."""

import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from torchvision.ops import MultiScaleRoIAlign

from training.actions.paper.sizes import (
    FINDER_CHANNELS,
    FINDER_GRID,
    HIDDEN,
    REGIONS_LEARNT,
    TRUNKS,
    narrowed,
)
from training.actions.recipe import Values

SUPPRESSION_IOU = 0.6
SAME_PERSON_IOU = 0.5
LEAST_SCORE, MOST_PEOPLE = 0.05, 50
ANCHOR_SIDES, ANCHOR_SHAPES = (0.1, 0.2, 0.4, 0.8), (0.5, 1.0, 2.0, 4.0)  # of the height; height to width


class Finder(nn.Module):
    """Takes and gives boxes in 0..1."""

    def __init__(self, settings: Values) -> None:
        super().__init__()
        channels, hidden = narrowed(FINDER_CHANNELS, settings["width"]), narrowed(HIDDEN, settings["width"])
        self.size = settings["input_height"], settings["input_width"]
        self.neck = nn.Sequential(
            nn.Conv2d(TRUNKS[settings["trunk"]].channels, channels, 1), nn.GroupNorm(1, channels), nn.ReLU()
        )
        self.proposing = RegionProposalNetwork(
            AnchorGenerator((tuple(side * self.size[0] for side in ANCHOR_SIDES),), (ANCHOR_SHAPES,)),
            RPNHead(channels, len(ANCHOR_SIDES) * len(ANCHOR_SHAPES)),
            fg_iou_thresh=0.7,
            bg_iou_thresh=0.3,
            batch_size_per_image=256,
            positive_fraction=0.5,
            pre_nms_top_n={"training": 2000, "testing": 2000},
            post_nms_top_n={"training": 300, "testing": 300},
            nms_thresh=0.7,
        )
        self.refining = RoIHeads(
            MultiScaleRoIAlign(["conv4"], FINDER_GRID, sampling_ratio=0),
            TwoMLPHead(channels * FINDER_GRID**2, hidden),
            FastRCNNPredictor(hidden, 2),
            fg_iou_thresh=SAME_PERSON_IOU,
            bg_iou_thresh=SAME_PERSON_IOU,
            batch_size_per_image=REGIONS_LEARNT,
            positive_fraction=0.25,
            bbox_reg_weights=None,
            score_thresh=LEAST_SCORE,
            nms_thresh=SUPPRESSION_IOU,
            detections_per_img=MOST_PEOPLE,
        )

    def learn(self, features: Tensor, people: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The loss, and each keyframe's region proposals, best first."""
        targets = []
        for boxes in people:
            boxes = boxes * self._pixels(boxes)
            boxes = boxes[(boxes[:, 2:] - boxes[:, :2] >= 1).all(1)]  # a size's logarithm is learnt
            targets.append({"boxes": boxes, "labels": boxes.new_ones(len(boxes), dtype=torch.int64)})
        proposals, _, losses = self(features, targets)
        return torch.stack(losses).sum(), [boxes / self._pixels(boxes) for boxes in proposals]

    def find(self, features: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each keyframe's (n, 4) boxes and (n,) scores."""
        _, found, _ = self(features, None)
        return [(one["boxes"] / self._pixels(one["boxes"]), one["scores"]) for one in found]

    def forward(
        self, features: Tensor, targets: list[dict[str, Tensor]] | None
    ) -> tuple[list[Tensor], list[dict[str, Tensor]], list[Tensor]]:
        levels = {"conv4": self.neck(features).float()}
        # torchvision reads only the pictures' size.
        pictures = ImageList(torch.empty(0, *self.size), [self.size] * len(features))
        with torch.autocast(features.device.type, enabled=False):  # bfloat16 cannot count pixels past 256
            proposals, first_losses = self.proposing(pictures, levels, targets)
            found, second_losses = self.refining(levels, proposals, pictures.image_sizes, targets)
        return proposals, found, [*first_losses.values(), *second_losses.values()]

    def _pixels(self, like: Tensor) -> Tensor:
        return like.new_tensor(self.size[::-1] * 2)
