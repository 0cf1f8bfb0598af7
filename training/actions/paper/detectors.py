"""The paper's two detectors. They find people alike, and differ in the features that tell their actions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torchvision.ops import box_iou

from detection.imagenet import weights_file
from training.actions.footage import Footage
from training.actions.model import ActionModel, Found, Inputs, Reader
from training.actions.paper.clips import ClipReader
from training.actions.paper.finder import SAME_PERSON_IOU, Finder
from training.actions.paper.i3d import I3d
from training.actions.paper.sizes import ACTION_GRID, CHANNELS, HIDDEN, TRUNKS, narrowed, streams
from training.actions.recipe import Spec

PROPOSALS_PER_PERSON = 4  # whose actions are learnt beside the true box's
PRETRAINED_SHARE = 0.1  # of the learning rate


class ResNet(nn.Module):
    """Up to conv4: (B, inputs, H, W) in -1..1 gives (B, channels, H/16, W/16). Three inputs are RGB."""

    def __init__(self, name: str, inputs: int = 3) -> None:
        super().__init__()
        self.trunk, self.inputs = TRUNKS[name], inputs
        self.layers = self._create(name)
        if inputs == 3:  # ImageNet's early layers suit any picture, but not flow.
            for early in (self.layers.conv1, self.layers.bn1, self.layers.layer1):
                early.requires_grad_(False)

    def load_imagenet(self) -> None:
        """For flow, timm repeats the first layer's colours over the stack."""
        source = {"file": weights_file(self.trunk.weights)}
        pretrained = self._create(self.trunk.weights.removeprefix("timm/"), source)
        self.layers.load_state_dict(pretrained.state_dict())

    def forward(self, pictures: Tensor) -> Tensor:
        if self.inputs == 3:
            mean, spread = pictures.new_tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])[..., None, None]
            pictures = ((pictures + 1) / 2 - mean) / spread
        return self.layers(pictures)[0]

    def _create(self, name: str, source: dict[str, str] | None = None) -> nn.Module:
        shape = {"in_chans": self.inputs, "features_only": True, "out_indices": [3]}
        return timm.create_model(name, bool(source), pretrained_cfg_overlay=source, **shape)


class Detector(ActionModel):
    clips: list[str]  # the streams that read more than the keyframe

    def __init__(self, spec: Spec, finds_people: bool, needs_trunk: bool = False) -> None:
        super().__init__(spec)
        self.finds_people = finds_people and not spec.whole_scene
        self.has_trunk = self.finds_people or needs_trunk
        self.pretrained: list[nn.Module] = []
        if self.has_trunk:
            self.trunk = ResNet(spec.settings["trunk"])
            self.pretrained.append(self.trunk)
        if self.finds_people:
            self.finder = Finder(spec.settings)

    def add_head(self, channels: int) -> None:
        pooled, hidden = channels * ACTION_GRID**2, narrowed(HIDDEN, self.spec.settings["width"])
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.LayerNorm(pooled),
            nn.Linear(pooled, hidden),
            nn.ReLU(),
            nn.Linear(hidden, len(self.spec.classes)),
        )

    def stream_features(self, batch: list[Inputs], keyframes: Tensor | None) -> list[Tensor]:
        """Each stream's (B, C, T, H/16, W/16), given the trunk's features of the keyframes."""
        raise NotImplementedError

    def reader(self, footage: Footage) -> Reader:
        return ClipReader(footage, self.spec.settings, self.clips, follows=not self.finds_people)

    def begin(self, keyframes: Sequence[tuple[Reader, int]]) -> None:
        for network in self.pretrained:
            if isinstance(network, ResNet):
                network.load_imagenet()

    def train(self, mode: bool = True) -> Self:
        """Pretrained batch norm keeps its statistics: a few keyframes are too few to estimate them."""
        super().train(mode)
        for network in self.pretrained:
            network.eval()
        return self

    def optimiser(self) -> torch.optim.Optimizer:
        rate = self.spec.settings["learning_rate"]
        known = {weights for network in self.pretrained for weights in network.parameters()}
        learning = [weights for weights in self.parameters() if weights.requires_grad]
        groups = [
            {"params": [weights for weights in learning if weights not in known]},
            {"params": [weights for weights in learning if weights in known], "lr": rate * PRETRAINED_SHARE},
        ]
        return torch.optim.AdamW(groups, rate, fused=True)

    def forward(self, batch: list[Inputs]) -> Tensor:
        keyframes = self._keyframe_features(batch)
        loss: Tensor | float
        if keyframes is None or not self.finds_people:
            loss, taught = 0, [(one["tubes"], one["labels"]) for one in batch]
        else:
            loss, proposals = self.finder.learn(keyframes, [one["boxes"] for one in batch])
            taught = [_with_proposals(one, boxes) for one, boxes in zip(batch, proposals, strict=True)]
        tubes, labels = zip(*taught, strict=True)
        return loss + self.outputs.loss(torch.cat(self._logits(batch, keyframes, tubes)), torch.cat(labels))

    def classify(self, batch: list[Inputs]) -> list[np.ndarray]:
        logits = self._logits(batch, self._keyframe_features(batch), [one["tubes"] for one in batch])
        return [self.outputs.probabilities(one).numpy(force=True) for one in logits]

    def detect(self, batch: list[Inputs]) -> list[Found]:
        """An action's score is the chance of a person, times the chance that they are doing it."""
        keyframes = self.trunk(stacked(batch, "keyframe"))
        people = self.finder.find(keyframes)
        logits = self._logits(batch, keyframes, [boxes[:, None] for boxes, _ in people])
        return [
            Found(
                boxes.numpy(force=True), (self.outputs.probabilities(one) * sure[:, None]).numpy(force=True)
            )
            for (boxes, sure), one in zip(people, logits, strict=True)
        ]

    def _keyframe_features(self, batch: list[Inputs]) -> Tensor | None:
        return self.trunk(stacked(batch, "keyframe")) if self.has_trunk else None

    def _logits(self, batch: list[Inputs], keyframes: Tensor | None, tubes: Sequence[Tensor]) -> list[Tensor]:
        fused = torch.stack(self.stream_features(batch, keyframes)).mean(0)
        pooled = [pool_tubes(clip, own, ACTION_GRID) for clip, own in zip(fused, tubes, strict=True)]
        return list(self.head(torch.cat(pooled)).split([len(own) for own in tubes]))


class I3dDetector(Detector):
    def __init__(self, spec: Spec) -> None:
        # A region proposal has no tracklet to follow, so with that option people come from outside.
        super().__init__(spec, finds_people=not spec.settings["follow_tracklet"])
        self.clips = streams(spec.settings)
        networks = {stream: I3d(stream, spec.settings["width"]) for stream in self.clips}
        self.i3d = nn.ModuleDict(networks)
        self.pretrained += [networks[stream] for stream in self.clips if spec.settings[f"{stream}_weights"]]
        self.add_head(networks[self.clips[0]].channels)

    def begin(self, keyframes: Sequence[tuple[Reader, int]]) -> None:
        for network in self.pretrained:
            if isinstance(network, I3d):
                network.load_kinetics(Path(self.spec.settings[f"{network.stream}_weights"]))
        super().begin(keyframes)

    def stream_features(self, batch: list[Inputs], keyframes: Tensor | None) -> list[Tensor]:
        # With the channels last in memory, cuDNN need not turn every layer's input and output around.
        on_gpu = batch[0]["boxes"].is_cuda
        return [network(stacked(batch, stream, on_gpu)) for stream, network in self.i3d.items()]


class BaselineDetector(Detector):
    """Its RGB stream is the trunk that proposes regions."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, finds_people=True, needs_trunk="rgb" in streams(spec.settings))
        self.clips = [stream for stream in streams(spec.settings) if stream == "flow"]
        if self.clips:
            self.flow = ResNet(spec.settings["trunk"], CHANNELS["flow"] * spec.settings["frames"])
            self.pretrained.append(self.flow)
        self.add_head(TRUNKS[spec.settings["trunk"]].channels)

    def stream_features(self, batch: list[Inputs], keyframes: Tensor | None) -> list[Tensor]:
        maps = [
            keyframes
            if stream == "rgb" and keyframes is not None
            else self.flow(stacked(batch, "flow").flatten(1, 2))
            for stream in streams(self.spec.settings)
        ]
        return [one[:, :, None] for one in maps]


def stacked(batch: list[Inputs], name: str, channels_last: bool = False) -> Tensor:
    """Bytes become -1..1."""
    if channels_last:
        return torch.stack([one[name].movedim(0, -1) for one in batch]).movedim(-1, 1) / 127.5 - 1
    return torch.stack([one[name] for one in batch]) / 127.5 - 1


def _with_proposals(inputs: Inputs, proposals: Tensor) -> tuple[Tensor, Tensor]:
    """Tubes and labels for the true boxes, and for the best proposals that cover each."""
    if not len(inputs["boxes"]):
        return inputs["tubes"], inputs["labels"]
    overlap, person = box_iou(proposals, inputs["boxes"]).max(1)
    covers = nn.functional.one_hot(person, len(inputs["boxes"])) * (overlap >= SAME_PERSON_IOU)[:, None]
    chosen = (covers * (covers.cumsum(0) <= PROPOSALS_PER_PERSON)).any(1)
    tubes = torch.cat([inputs["tubes"], proposals[chosen, None]])
    return tubes, torch.cat([inputs["labels"], inputs["labels"][person[chosen]]])


def pool_tubes(features: Tensor, tubes: Tensor, grid: int) -> Tensor:
    """3D RoI pooling: pools each time step inside its box, then averages over time.

    `features` is (C, T, H, W). `tubes` is (n, frames, 4) in 0..1, spread evenly over the T steps: the paper's
    tube is one frame, the keyframe's box, which then stands at every step. Returns (n, C, grid, grid).
    """
    _, steps, height, width = features.shape
    middles = [int((step + 0.5) * tubes.shape[1] / steps) for step in range(steps)]
    left, top, right, bottom = tubes[:, middles].unbind(2)
    rows, columns = _shares(top, bottom, height, grid), _shares(left, right, width, grid)
    strips = torch.einsum("nth,cthw->ntcw", rows.flatten(0, 1).to(features), features)
    return torch.einsum("nrtcw,nktw->ncrk", strips.unflatten(0, (-1, grid)), columns.to(features)) / steps


def _shares(start: Tensor, end: Tensor, cells: int, grid: int) -> Tensor:
    """(n, grid, T, cells): what each cell gives each bin. As in RoI pooling, a box grows to whole cells."""
    slack = 1e-3  # so that rounding error adds no cell
    first = (start * cells + slack).floor().clamp(0, cells - 1)
    length = ((end * cells - slack).ceil().clamp(max=cells) - first).clamp(min=1)
    first, size = first[:, None, :, None], length[:, None, :, None] / grid
    begins = first + size * torch.arange(grid, device=start.device)[:, None, None]
    cell = torch.arange(cells, device=start.device)
    return (torch.minimum(begins + size, cell + 1) - torch.maximum(begins, cell)).clamp(min=0) / size
