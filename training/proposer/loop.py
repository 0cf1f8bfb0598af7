"""Fine-tunes Faster R-CNN to find one subject, and scores a proposer on keyframes whose boxes are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import groupby
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from core.boxes import area
from core.errors import BadInput
from core.subjects import PERSON, class_for, plain_classes
from detection.calibration import EVIDENCE, calibrate, hits
from detection.faster_rcnn import (
    Checkpoint,
    WeightsUnavailable,
    coco_checkpoint,
    keep_size,
    restore,
    small_faster_rcnn,
)
from detection.hardware import choice_for_fine_tuning, fast_precision
from detection.imagenet import RESNET18, weights_file
from detection.inference import to_pixels
from detection.proposer import FIRST, Proposer, side_for, size_at
from evaluation.rankings import average_precision

CROP, BATCH = 352, 4
REGIONS_PER_CROP = 64
# A box cut by the crop's edge is learnt if this much of it is left.
LEAST_VISIBLE = 0.3
PRETRAINED_RATE, NEW_RATE = 3e-5, 1e-3
FROZEN = ("backbone.body.conv1", "backbone.body.layer1")

LEAST_SCORE = 0.05
STILLS_AT_ONCE = 10


@dataclass(frozen=True)
class Example:
    """A keyframe and everyone on it. Its still is read when needed, so memory stays flat."""

    movie: int
    still: Callable[[], np.ndarray]
    boxes: np.ndarray


@dataclass(frozen=True)
class Start:
    checkpoint: Checkpoint
    origin: str
    pretrained: str  # how the names of the layers that are already trained begin


class Paused(Exception):
    def __init__(self, state: bytes) -> None:
        self.state = state


def starting_point(subject: str, seed: int) -> Start:
    try:
        return from_coco(coco_checkpoint(), subject)
    except WeightsUnavailable:
        return from_trunk(subject, seed)


def from_coco(coco: Checkpoint, subject: str) -> Start:
    """Keeps the background's outputs and the subject's. A subject that COCO lacks starts as a person."""
    labels = plain_classes(dict(enumerate(coco.classes)))
    label = labels[class_for(subject, labels) or PERSON]
    weights = {
        name: values.unflatten(0, (len(coco.classes), -1))[[0, label]].flatten(0, 1)
        if name.startswith("roi_heads.box_predictor")
        else values
        for name, values in coco.weights.items()
    }
    return Start(replace(coco, weights=weights, classes=[coco.classes[0], subject]), "COCO weights", "")


def from_trunk(subject: str, seed: int) -> Start:
    trunk = load_file(weights_file(RESNET18))
    torch.manual_seed(seed)
    model = small_faster_rcnn()
    model.backbone.body.load_state_dict({name: trunk[name] for name in trunk if not name.startswith("fc.")})
    return Start(Checkpoint(model.state_dict(), ["__background__", subject]), RESNET18, "backbone.body")


def fine_tune(
    start: Start,
    examples: Sequence[Example],
    steps: int,
    seed: int,
    report: Callable[[float], None],
    must_pause: Callable[[], bool] = lambda: False,
    state: bytes = b"",
) -> Checkpoint:
    """Raises Paused when told to, with the `state` from which a later call goes on."""
    device = choice_for_fine_tuning().device
    model = restore(start.checkpoint).to(device, memory_format=torch.channels_last)
    keep_size(model, (CROP, CROP))
    model.roi_heads.fg_bg_sampler.batch_size_per_image = REGIONS_PER_CROP
    freeze_early_layers(model)
    optimiser, schedule = optimiser_for(model, start.pretrained, steps)
    parts: dict[str, Any] = {"model": model, "optimiser": optimiser, "schedule": schedule}
    for name, values in torch.load(BytesIO(state), device, weights_only=True).items() if state else ():
        parts[name].load_state_dict(values)
    first = schedule.last_epoch
    torch.manual_seed(seed + first)
    random = np.random.default_rng(seed + first)
    # Halfway between equal keyframes and equal movies, so that a long movie cannot crowd out the rest.
    _, movies, lengths = np.unique([e.movie for e in examples], return_inverse=True, return_counts=True)
    chances = lengths[movies] ** -0.5
    for step in range(first, steps):
        if step > first and must_pause():
            torch.save({name: part.state_dict() for name, part in parts.items()}, file := BytesIO())
            raise Paused(file.getvalue())
        chosen = random.choice(len(examples), BATCH, p=chances / chances.sum())
        crops, boxes = zip(*(random_crop(examples[index], random) for index in chosen), strict=True)
        targets = [
            {"boxes": one.to(device), "labels": torch.ones(len(one), dtype=torch.int64, device=device)}
            for one in boxes
        ]
        with fast_precision(device):
            losses = model(list(to_pixels(crops, (CROP, CROP), device)), targets)
        loss = torch.stack(list(losses.values())).sum()
        if not loss.isfinite():
            raise BadInput(f"Training diverged at step {step + 1}. Try another seed.")
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimiser.step()
        schedule.step()
        report((step + 1) / steps)
    weights = {name: values.cpu().contiguous() for name, values in model.state_dict().items()}
    return replace(start.checkpoint, weights=weights)


def freeze_early_layers(model: nn.Module) -> None:
    """Batch norm keeps its statistics too: four crops are too few to estimate them."""
    model.train()
    for name, layer in model.named_modules():
        if isinstance(layer, nn.BatchNorm2d) or name.startswith(FROZEN):
            layer.eval().requires_grad_(False)


def optimiser_for(
    model: nn.Module, pretrained: str, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    groups = [
        {"params": values, "lr": PRETRAINED_RATE if name.startswith(pretrained) else NEW_RATE}
        for name, values in model.named_parameters()
        if values.requires_grad
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    warm_up = max(1, steps // 10)
    return optimiser, torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps)
    )


def random_crop(example: Example, random: np.random.Generator) -> tuple[np.ndarray, Tensor]:
    """A square of the still at about a size that the proposer will look at it, and its boxes in pixels."""
    still = example.still()
    side = FIRST if random.random() < 0.25 else side_for(example.boxes, still.shape)
    size = size_at(round(side * random.uniform(0.75, 1.25)), still.shape)
    picture = cv2.resize(still, size, interpolation=cv2.INTER_AREA)
    boxes = example.boxes * (size * 2)
    # Most crops are placed around someone, or a wide shot would teach little but background.
    around = (
        random.choice(boxes).reshape(2, 2).mean(axis=0) if len(boxes) and random.random() < 0.75 else None
    )
    corner = (
        random.uniform(0, 1, 2) * np.subtract(size, CROP)
        if around is None
        else around - random.uniform(0.1, 0.9, 2) * CROP
    )
    left, top = np.clip(corner, 0, np.maximum(np.subtract(size, CROP), 0)).astype(int)
    window = picture[top : top + CROP, left : left + CROP]
    crop = np.zeros((CROP, CROP, 3), np.uint8)
    crop[: window.shape[0], : window.shape[1]] = np.clip(window * random.uniform(0.7, 1.3), 0, 255)
    cut = np.clip(boxes - (left, top, left, top), 0, CROP)
    cut = cut[(area(cut) >= LEAST_VISIBLE * area(boxes)) & (cut[:, 2:] - cut[:, :2] >= 1).all(axis=1)]
    if random.random() < 0.5:
        crop, cut = crop[:, ::-1].copy(), cut[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (CROP, 0, CROP, 0)
    return crop, torch.tensor(cut, dtype=torch.float32)


@dataclass(frozen=True)
class Score:
    ap: float  # at IoU 0.5
    best_threshold: float
    # At that threshold.
    right: int
    wrong: int


def score_proposer(proposer: Proposer, examples: Sequence[Example], evidence: float = EVIDENCE) -> Score:
    """It takes so much `evidence` to move the proposer's own threshold."""
    found = []
    for _, of_movie in groupby(examples, lambda example: example.movie):
        readers = [example.still for example in of_movie]
        for start in range(0, len(readers), STILLS_AT_ONCE):
            found += proposer.propose(
                [read() for read in readers[start : start + STILLS_AT_ONCE]], LEAST_SCORE
            )
    scores = np.concatenate(found)[:, 4]
    hit = np.concatenate([hits(boxes, example.boxes) for boxes, example in zip(found, examples, strict=True)])
    people = sum(len(example.boxes) for example in examples)
    threshold = calibrate(scores, hit, proposer.threshold, evidence)
    shown = hit[scores >= threshold]
    return Score(
        average_precision(hit[np.argsort(-scores, kind="stable")], max(1, people)),
        threshold,
        int(shown.sum()),
        int(len(shown) - shown.sum()),
    )
