"""Rewrites of a trained detector that make it faster and keep what it finds."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from detection.hardware import fast_dtype
from detection.quantisation import Look, quantise

# What ResNets and MobileNets call a convolution and the batch norm that directly follows it.
FOLDABLE = {
    ("conv1", "bn1"),
    ("conv2", "bn2"),
    ("conv3", "bn3"),
    ("0", "1"),
    ("convolution", "normalization"),
}


class FullPrecision(nn.Module):
    """Keeps an output layer in float32: bfloat16 would round a box's edges to 1/256 of the picture."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer.float()

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return self.layer(features.float())


def prepare(
    model: nn.Module,
    device: torch.device,
    output_layers: Sequence[str],
    costly_parts: Sequence[str],
    look: Look,
) -> None:
    """Readies `model` to run on `device` under `fast_precision`, as `look` does. It is then past training."""
    model.eval().requires_grad_(False)
    fold_batch_norms(model)
    exact = {layer for name in output_layers for layer in model.get_submodule(name).modules()}
    for name in output_layers:
        model.set_submodule(name, FullPrecision(model.get_submodule(name)))
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cpu":
        quantise(model, costly_parts, look)
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer not in exact:
            layer.to(fast_dtype(device))


def fold_batch_norms(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            is_pair = isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("BatchNorm2d")
            if is_pair and (conv_name, norm_name) in FOLDABLE:
                parent.add_module(conv_name, folded(conv, norm))
                parent.add_module(norm_name, nn.Identity())


def folded(conv: nn.Module, norm: nn.Module) -> nn.Module:
    values = norm.state_dict()
    conv.weight, conv.bias = fuse_conv_bn_weights(
        conv.get_parameter("weight"),
        conv.state_dict().get("bias"),
        values["running_mean"],
        values["running_var"],
        getattr(norm, "eps", 1e-5),
        values["weight"],
        values["bias"],
    )
    return conv


def to_pixels(stills: Sequence[np.ndarray], size: tuple[int, int], device: torch.device) -> Tensor:
    """RGB stills resized to (width, height), as (n, 3, height, width) in 0..1, channels last."""
    resized = [
        cv2.resize(still, size, interpolation=cv2.INTER_AREA if size[0] < still.shape[1] else cv2.INTER_CUBIC)
        for still in stills
    ]
    return torch.from_numpy(np.stack(resized)).to(device).permute(0, 3, 1, 2) / 255
