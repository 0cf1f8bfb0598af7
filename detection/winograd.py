"""3×3 convolutions in a quarter of the multiplications: Lavin and Gray's F(4×4, 3×3).

torch's CPU kernels work them out directly, and in float32 that is much of a detector's time.
"""

import torch
from torch import Tensor, nn

KERNEL, TILE, PATCH = 3, 4, 6  # a patch of the input gives a tile of the output
POINTS = (0, 1, -1, 2, -0.5)  # and infinity; near 1 in size, they keep rounding errors small
# With fewer, moving the patches about costs as much as is saved.
LEAST_CHANNELS = 128
# Enough for efficient matrix products, and few enough to stay in the processor's cache.
TILES_AT_ONCE = 256


def _evaluation(terms: int) -> Tensor:
    """Takes a polynomial in two variables, flattened, to its values at each pair of POINTS."""
    powers = torch.tensor(POINTS, dtype=torch.float64)[:, None] ** torch.arange(terms)
    along_one = torch.cat([powers, torch.eye(terms)[-1:]])
    return torch.kron(along_one, along_one)


class WinogradConv(nn.Module):
    """Stands in for a float32 convolution on the CPU that it `suits`."""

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
