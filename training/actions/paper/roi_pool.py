"""3D RoI pooling."""

import torch
from torch import Tensor


def pool_tubes(features: Tensor, tubes: Tensor, grid: int) -> Tensor:
    """Pools each time step inside its box, then averages over time.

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
