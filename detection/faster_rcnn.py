"""torchvision's Faster R-CNN: its architectures, its checkpoints, and running it."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torchvision.models import detection, resnet18
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import MultiScaleRoIAlign

from core.downloads import downloading
from core.errors import BadInput
from detection.hardware import best_device, fast_precision
from detection.inference import prepare, to_pixels
from detection.sources import within

COCO = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1
COCO_CLASSES = COCO.meta["categories"]
HOST_TIMEOUT_SECONDS = 20
CLASS_WEIGHT = "roi_heads.box_predictor.cls_score.weight"
NUMBERS = ("threshold", "norm_epsilon")
OUTPUT_LAYERS = ["rpn.head.cls_logits", "rpn.head.bbox_pred", "roi_heads.box_predictor"]
# torchvision classifies 1,000 regions. The Faster R-CNN paper found 300 to be as good.
REGIONS = 300


class WeightsUnavailable(BadInput):
    """The COCO weights are not cached and cannot be downloaded."""


@dataclass
class Checkpoint:
    weights: dict[str, Tensor]
    classes: list[str]
    threshold: float = 0.8
    norm_epsilon: float = 1e-5


class FasterRcnnDetector:
    resizable = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = restore(checkpoint)
        self.device = best_device()
        self.classes = dict(enumerate(checkpoint.classes))
        self.threshold = checkpoint.threshold
        levels = range(len(self.model.backbone.fpn.layer_blocks))
        pyramid = [f"backbone.fpn.{kind}_blocks.{level}" for kind in ("inner", "layer") for level in levels]
        costly_parts = ["backbone.body", *pyramid, "rpn.head.conv"]
        prepare(self.model, self.device, OUTPUT_LAYERS, costly_parts, partial(self.detect, floor=1))

    def detect(
        self, stills: Sequence[np.ndarray], size: tuple[int, int], floor: float
    ) -> list[dict[str, Tensor]]:
        self.model.roi_heads.score_thresh = floor
        keep_size(self.model, size)
        with fast_precision(self.device):
            found = self.model(list(to_pixels(stills, size, self.device)))
        return [one | {"boxes": one["boxes"] / torch.tensor(size * 2, device=self.device)} for one in found]


def keep_size(model: detection.FasterRCNN, size: tuple[int, int]) -> None:
    """Stops the model from resizing pictures that already have the size we chose."""
    model.transform.min_size, model.transform.max_size = (min(size),), max(size)


def coco_checkpoint() -> Checkpoint:
    return read_checkpoint(coco_file(), "person")


def coco_file() -> Path:
    """In torch's cache, downloaded the first time."""
    path = Path(torch.hub.get_dir(), "checkpoints", Path(COCO.url).name)
    if not path.exists():
        try:
            _download(path)
        except (OSError, HTTPException) as error:
            cause = "their host does not answer" if isinstance(error, TimeoutError) else error
            raise WeightsUnavailable(
                f"Faster R-CNN's COCO weights could not be downloaded: {cause}."
            ) from error
    return path


def _download(path: Path) -> None:
    """torch's own download would wait for ever on a silent host."""
    request = Request(COCO.url, headers={"User-Agent": "torch.hub"})
    with within(HOST_TIMEOUT_SECONDS, lambda: urlopen(request, timeout=2 * HOST_TIMEOUT_SECONDS)) as reply:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file, downloading("Faster R-CNN") as counter:
                with counter.wrapattr(file, "write", total=reply.length, unit="B") as counted:
                    shutil.copyfileobj(reply, counted)
                file.flush()
                os.fsync(file.fileno())
            if not _is_official(draft):
                raise OSError("what arrived has an invalid hash")
            draft.replace(path)


def _is_official(path: Path) -> bool:
    """The published file's name ends with the beginning of its hash."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return digest.startswith(Path(COCO.url).stem.rpartition("-")[2])


def read_checkpoint(path: Path, subject: str) -> Checkpoint:
    """Reads tensors only. A file that names no classes has COCO's, or else the subject alone."""
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                weights, notes = {key: file.get_tensor(key) for key in file.keys()}, file.metadata() or {}  # noqa: SIM118
        else:
            stored = torch.load(path, "cpu", weights_only=True)
            weights, notes = stored.get("model", stored), {}  # torchvision's training script nests them.
        count = len(weights[CLASS_WEIGHT])
        numbers = {name: float(notes[name]) for name in NUMBERS if name in notes}
    except Exception as error:  # A damaged file can raise nearly anything.
        raise BadInput(
            f"{path.name} does not hold a Faster R-CNN's weights, as safetensors or plain tensors."
        ) from error
    if count not in (2, len(COCO_CLASSES)):
        raise BadInput(f"{path.name} has {count - 1} classes. A proposer needs COCO's classes, or only one.")
    if count > 2 and _is_official(path):
        numbers["norm_epsilon"] = 1e-12  # it was trained with none
    classes = ["__background__", notes.get("subject", subject)] if count == 2 else COCO_CLASSES
    return Checkpoint(weights, classes, **numbers)


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    """A one-class checkpoint as safetensors."""
    notes = {name: str(getattr(checkpoint, name)) for name in NUMBERS}
    return save(checkpoint.weights, notes | {"subject": checkpoint.classes[1]})


def restore(checkpoint: Checkpoint) -> detection.FasterRCNN:
    """Builds the architecture that the weights were trained in."""
    weights, count = checkpoint.weights, len(checkpoint.classes)
    bare = {
        "weights": None,
        "weights_backbone": None,
        "num_classes": count,
        "rpn_post_nms_top_n_test": REGIONS,
    }
    with torch.device("meta"):  # Skips the random initialisation.
        if "backbone.body.0.0.weight" in weights:
            model = detection.fasterrcnn_mobilenet_v3_large_fpn(**bare)
        elif "roi_heads.box_head.0.0.weight" in weights:
            model = detection.fasterrcnn_resnet50_fpn_v2(**bare)
        elif "backbone.body.layer1.0.conv3.weight" in weights:
            model = detection.fasterrcnn_resnet50_fpn(**bare)
        else:
            model = small_faster_rcnn()
    anchors = model.rpn.anchor_generator
    model.rpn.anchor_generator = AnchorGenerator(anchors.sizes, anchors.aspect_ratios)
    # Anchors take the features' precision, and bfloat16 cannot count pixels past 256.
    model.rpn.anchor_generator.register_forward_pre_hook(
        lambda _, inputs: (inputs[0], [level[:, :1].float() for level in inputs[1]])
    )
    try:
        model.load_state_dict(weights, assign=True)
    except RuntimeError as error:
        raise BadInput("The checkpoint's layers match none of torchvision's Faster R-CNNs.") from error
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eps = checkpoint.norm_epsilon
    return model.float()


def small_faster_rcnn() -> detection.FasterRCNN:
    """One class on a ResNet-18, with a narrow pyramid from stride 8: small enough to train on a CPU."""
    levels, width = {"layer2": "0", "layer3": "1", "layer4": "2"}, 64
    return detection.FasterRCNN(
        BackboneWithFPN(resnet18(), levels, [128, 256, 512], width),
        rpn_anchor_generator=AnchorGenerator(
            ((32, 48), (64, 96), (128, 192), (256, 384)), ((0.5, 1.25, 3.0),) * 4
        ),
        box_roi_pool=MultiScaleRoIAlign(list(levels.values()), 7, 2),
        rpn_pre_nms_top_n_train=300,
        rpn_pre_nms_top_n_test=300,
        rpn_post_nms_top_n_test=REGIONS,
        box_head=TwoMLPHead(width * 7 * 7, 256),
        box_predictor=FastRCNNPredictor(256, 2),
    )
