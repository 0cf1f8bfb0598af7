"""Rewrites of a trained detector that make it faster and keep what it computes."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from detection.hardware import fast_dtype

KERNEL, TILE, PATCH = 3, 4, 6  # a patch of the input gives a tile of the output
POINTS = (0, 1, -1, 2, -0.5)  # and infinity; near 1 in size, they keep rounding errors small
# With fewer, moving the patches about costs as much as is saved.
LEAST_CHANNELS = 128
# Enough for efficient matrix products, and few enough to stay in the processor's cache.
TILES_AT_ONCE = 256

# What ResNets and MobileNets call a convolution and the batch norm that directly follows it.
FOLDABLE = {
    ("conv1", "bn1"),
    ("conv2", "bn2"),
    ("conv3", "bn3"),
    ("0", "1"),
    ("convolution", "normalization"),
}


def _evaluation(terms: int) -> Tensor:
    """Takes a polynomial in two variables, flattened, to its values at each pair of POINTS."""
    powers = torch.tensor(POINTS, dtype=torch.float64)[:, None] ** torch.arange(terms)
    along_one = torch.cat([powers, torch.eye(terms)[-1:]])
    return torch.kron(along_one, along_one)


class WinogradConv(nn.Module):
    """A 3×3 convolution in a quarter of the multiplications: Lavin and Gray's F(4×4, 3×3).

    It stands in for a float32 convolution on the CPU that it `suits`. torch's CPU kernels work those out
    directly, and that is much of a detector's time.
    """

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.to_points = _evaluation(PATCH).inverse().T.float()
        self.to_tiles = _evaluation(TILE).T.float()
        self.kernels = (_evaluation(KERNEL).float() @ conv.weight.permute(2, 3, 1, 0).reshape(9, -1)).view(
            PATCH**2, conv.in_channels, conv.out_channels
        )
        self.bias = torch.zeros(conv.out_channels) if conv.bias is None else conv.bias

    @staticmethod
    def suits(conv: nn.Conv2d) -> bool:
        return (
            type(conv) is nn.Conv2d
            and (conv.kernel_size, conv.groups, conv.padding_mode) == ((KERNEL, KERNEL), 1, "zeros")
            and conv.stride == conv.dilation == conv.padding == (1, 1)
            and min(conv.in_channels, conv.out_channels) >= LEAST_CHANNELS
        )

    def forward(self, features: Tensor) -> Tensor:
        """(n, channels, height, width) in and out, fastest with channels last."""
        count, channels, height, width = features.shape
        margins = (0, 0, 1, 1 + -width % TILE, 1, 1 + -height % TILE)
        padded = nn.functional.pad(features.permute(0, 2, 3, 1), margins)
        # Both as (y within, x within, n, row, column, channel).
        patches = padded.unfold(1, PATCH, TILE).unfold(2, PATCH, TILE).permute(4, 5, 0, 1, 2, 3)
        rows, columns = patches.shape[3:5]
        result = features.new_empty(count, rows * TILE, columns * TILE, len(self.bias))
        tiles = result.view(count, rows, TILE, columns, TILE, -1).permute(2, 4, 0, 1, 3, 5)
        step = max(1, TILES_AT_ONCE // (count * columns))
        for strip, out in zip(patches.split(step, 3), tiles.split(step, 3), strict=True):
            at_points = (self.to_points @ strip.reshape(PATCH**2, -1)).view(PATCH**2, -1, channels)
            products = at_points @ self.kernels
            torch.add((self.to_tiles @ products.flatten(1)).view(out.shape), self.bias, out=out)
        return result[:, :height, :width].permute(0, 3, 1, 2)


class FullPrecision(nn.Module):
    """Keeps an output layer in float32: bfloat16 would round a box's edges to 1/256 of the picture."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer.float()

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return self.layer(features.float())


def prepare(model: nn.Module, device: torch.device, output_layers: Sequence[str]) -> None:
    """Readies `model` to run on `device` under `fast_precision`. It can no longer be trained."""
    model.eval().requires_grad_(False)
    fold_batch_norms(model)
    exact = {layer for name in output_layers for layer in model.get_submodule(name).modules()}
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer not in exact:
            layer.to(fast_dtype(device))
    for name in output_layers:
        model.set_submodule(name, FullPrecision(model.get_submodule(name)))
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cpu" and fast_dtype(device) == torch.float32:
        for name, layer in list(model.named_modules()):
            if isinstance(layer, nn.Conv2d) and WinogradConv.suits(layer):
                model.set_submodule(name, WinogradConv(layer))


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
