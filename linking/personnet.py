"""PersonNet (Wu, Shen and van den Hengel, arXiv 1601.07255) on a frozen, pretrained trunk."""

from functools import cache

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18

from detection.hardware import choice_for_actions
from detection.imagenet import RESNET18, weights_file
from linking.crops import STRIPES, Crops

CHANNELS, ROWS, COLUMNS = 128, 16, 8
GROUPS = 8  # of channels, whose differences the head sees summed
# Crops at this distance are as likely to be one person as two.
EVEN_DISTANCE, ODDS_PER_DISTANCE = 0.27, 40
PAIRS_AT_ONCE = {"cpu": 16, "cuda": 256}
IMAGENET_MEAN, IMAGENET_STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


@cache
def load_trunk(device: torch.device) -> nn.Module:
    """ResNet-18 up to its second stage, where features still describe cloth rather than "a person"."""
    with torch.device("meta"):
        resnet = resnet18()
    resnet.load_state_dict(safetensors.torch.load_file(weights_file(RESNET18)), assign=True)
    return nn.Sequential(*list(resnet.children())[:6]).to(device).eval()


@torch.no_grad()
def describe(crops: Crops) -> Tensor:
    """(n, CHANNELS + 1, ROWS, COLUMNS): unit-length trunk features, then each cell's weight.

    They are on the CPU wherever they were computed, since training holds thousands.
    """
    device = choice_for_actions().device
    pixels = torch.from_numpy(crops.pixels).to(device) / 255
    pixels = (pixels - IMAGENET_MEAN.to(device)) / IMAGENET_STD.to(device)
    features = functional.normalize(load_trunk(device)(pixels.permute(0, 3, 1, 2)), dim=1).cpu()
    weights = functional.adaptive_avg_pool2d(torch.from_numpy(crops.weights)[:, None], (ROWS, COLUMNS))
    return torch.cat([features, weights], dim=1)


class PersonNet(nn.Module):
    """Log odds that two described crops show one person.

    The tied convolution and the last layer start at zero, so an untrained network gives exactly the fixed
    distance, and training learns only a correction to it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.tied = nn.Conv2d(CHANNELS, CHANNELS, 1)
        last = nn.Linear(32, 1)
        self.head = nn.Sequential(
            nn.Conv2d(9 * GROUPS, 16, 1),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d((STRIPES, 1)),
            nn.Flatten(),
            nn.Linear(16 * STRIPES, 32),
            nn.ReLU(),
            last,
        )
        for parameter in (*self.tied.parameters(), *last.parameters()):
            nn.init.zeros_(parameter)

    def embed(self, described: Tensor) -> Tensor:
        """The same shape as `describe` gives, on the network's device."""
        features, weights = described.to(self.tied.weight.device).split(CHANNELS, dim=1)
        return torch.cat([functional.normalize(features + self.tied(features), dim=1), weights], dim=1)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Two batches of embedded crops give (n,)."""
        return (self._one_way(first, second) + self._one_way(second, first)) / 2

    def _one_way(self, first: Tensor, second: Tensor) -> Tensor:
        around = functional.pad(second[:, :CHANNELS], (1, 1, 1, 1), mode="replicate")
        neighbours = (around[..., y : y + ROWS, x : x + COLUMNS] for y in range(3) for x in range(3))
        squares = ((first[:, :CHANNELS] - neighbour).square() for neighbour in neighbours)
        # (n, 9, GROUPS, ROWS, COLUMNS); summed over the groups, each is a cosine distance.
        differences = torch.stack([square.unflatten(1, (GROUPS, -1)).sum(2) / 2 for square in squares], dim=1)
        weights = (first[:, CHANNELS] * second[:, CHANNELS]).sqrt()
        weights = weights / weights.mean((1, 2), keepdim=True)
        distance = (differences.sum(2).amin(1) * weights).mean((1, 2))
        correction = self.head(GROUPS * differences.flatten(1, 2) * weights[:, None])[:, 0]
        return ODDS_PER_DISTANCE * (EVEN_DISTANCE - distance) + correction

    @torch.no_grad()
    def log_odds(self, before: Tensor, after: Tensor, wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
        """(n, m) for the described crops of two keyframes, and 0 for pairs that are not wanted."""
        before, after = self.embed(before), self.embed(after)
        log_odds = np.zeros(wanted.shape)
        rows, columns = np.nonzero(wanted)
        at_once = PAIRS_AT_ONCE[before.device.type]
        for start in range(0, len(rows), at_once):
            some = rows[start : start + at_once], columns[start : start + at_once]
            log_odds[some] = self(before[some[0]], after[some[1]]).numpy(force=True)
        return log_odds


def load_personnet(weights: bytes | None) -> PersonNet:
    """Without weights it is untrained, and torch's seed gives the same one on every device."""
    network = PersonNet()
    if weights:
        network.load_state_dict(safetensors.torch.load(weights))
    return network.to(choice_for_actions().device)
