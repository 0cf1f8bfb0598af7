"""The trained part: a linear classifier that starts in closed form, and a small network that corrects it."""

import torch
from torch import Tensor, nn

from training.actions.footage import NOT_ASKED
from training.actions.frozen import layout, motion
from training.actions.frozen.ridge import ridge_weights
from training.actions.model import Inputs

COMPANY = 3
# Each block of the head's input, with its width and its share of the variance.
BLOCKS = {
    "whole": (layout.WHOLE, 0.18),
    "stripes": (layout.STRIPES * layout.STRIPE, 0.18),
    "scene": (layout.WHOLE, 0.18),
    "flow either way": (2 * motion.HISTOGRAMS, 0.34),
    "flow left or right": (motion.HISTOGRAMS, 0.03),
    "speeds": (motion.CELLS, 0.04),
    "path": (motion.PATH, 0.05),
    "company": (COMPANY, 0.05),
}
WIDTHS = [width for width, _ in BLOCKS.values()]
SIZE = sum(WIDTHS)
HIDDEN, PLACE = 256, 4
DROPOUT = 0.3
LEAST_COMPANY_VARIANCE = 0.3  # where company is rare, its few examples must not be magnified

RIDGE = 0.5  # against examples of length one, counting a second of a person as one example
STEEPEST = 20
# The examples and the names partly say the same, so their sum is tempered.
TEMPER = 0.6


class Head(nn.Module):
    mean: Tensor
    scale: Tensor
    mirrored: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(SIZE))
        self.register_buffer("scale", torch.ones(SIZE))
        self.register_buffer("mirrored", torch.from_numpy(motion.mirror_order()), persistent=False)
        self.linear = nn.Linear(SIZE, classes)
        self.person = nn.Linear(SIZE, HIDDEN)
        self.change = nn.Linear(layout.SIZE, HIDDEN, bias=False)
        self.place = nn.Linear(PLACE, HIDDEN)
        self.norm = nn.LayerNorm(HIDDEN)
        self.pair = nn.Sequential(nn.Linear(2 * HIDDEN + 2 * PLACE, HIDDEN), nn.ReLU())
        joining = nn.Linear(2 * HIDDEN, HIDDEN)
        self.hidden = nn.Sequential(joining, nn.GELU(), nn.Dropout(DROPOUT))
        self.correction = nn.Linear(HIDDEN, classes, bias=False)
        nn.init.zeros_(self.correction.weight)
        # Or, trained on people alone, it would react to company at random.
        nn.init.zeros_(joining.weight[:, HIDDEN:])

    def blocks(self, people: Inputs) -> Tensor:
        """(n, SIZE), not yet standardised: each person over their segment, weighted towards the keyframe."""
        before, now, after = people["tracklets"].unbind(1)
        whole, stripes, flow, speeds, path = ((before + after) / 4 + now / 2).split(layout.PARTS, 1)
        # Most actions are the same in a mirror, and few examples cannot teach that.
        mirror = flow[:, self.mirrored]
        flows = [flow + mirror, (flow - mirror).abs(), flow - mirror]
        return torch.cat([whole, stripes, people["scenes"], *flows, speeds, path, _company(people)], 1)

    def standardise(self, blocks: Tensor) -> Tensor:
        """Takes its centre and scales from these examples, and gives them standardised."""
        self.mean.copy_(blocks.mean(0))
        centred = blocks - self.mean
        for scale, block, (name, (_, share)) in zip(
            self.scale.split(WIDTHS), centred.split(WIDTHS, 1), BLOCKS.items(), strict=True
        ):
            variance = block.square().sum(1).mean()
            least = LEAST_COMPANY_VARIANCE if name == "company" else 0
            scale.fill_((share / variance.clamp(min=least)).sqrt() if variance > 1e-6 else 0)
        return centred * self.scale

    def forward(self, people: Inputs) -> Tensor:
        """(n, classes) logits for the people of several keyframes."""
        standard = (self.blocks(people) - self.mean) * self.scale
        before, _, after = people["tracklets"].unbind(1)
        change = (after - before) * self._change_scale()
        # The features have a length of one in all, so they are enlarged to weigh as much as the place.
        seen = (self.person(standard) + self.change(change)) * SIZE**0.5
        own = self.norm(seen + self.place(people["boxes"] - 0.5))

        one, other, relation = _pairs(people)
        messages = self.pair(torch.cat([own[one], own[other], relation, relation.abs()], 1))
        others = _strongest(messages, one, len(own))

        with torch.autocast(standard.device.type, enabled=False):  # rounded scores would tie
            logits = self.linear(standard)
        return logits + self.correction(self.hidden(torch.cat([own, others], 1)))

    def _change_scale(self) -> Tensor:
        whole, stripes, _, flows, _, speeds, path, _ = self.scale.split(WIDTHS)
        return torch.cat([whole, stripes, flows[: motion.HISTOGRAMS], speeds, path])


def _pairs(people: Inputs) -> tuple[Tensor, Tensor, Tensor]:
    """Each two people on one keyframe, both ways round, and the other's (pairs, 4) offset and size ratio."""
    keyframes, corners = people["keyframes"], people["boxes"].unflatten(1, (2, 2))
    one, other = (keyframes[:, None] == keyframes).fill_diagonal_(False).nonzero().unbind(1)
    centres, sides = corners.mean(1), (corners[:, 1] - corners[:, 0]).clamp(min=0.01)
    offset = ((centres[other] - centres[one]) / sides[one]).asinh()
    return one, other, torch.cat([offset, (sides[other] / sides[one]).log()], 1)


def _company(people: Inputs) -> Tensor:
    """(n, COMPANY): whether anyone else is there, how close the nearest is, and how alike in size too."""
    one, _, relation = _pairs(people)
    closeness = [(-relation[:, :count].norm(dim=1)).exp() for count in (0, 2, 4)]
    return _strongest(torch.stack(closeness, 1), one, len(people["boxes"]))


def _strongest(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each of `count` people, the greatest of the rows that they own, or zeros."""
    empty = values.new_zeros(count, values.shape[1])
    return empty.scatter_reduce(0, owners[:, None].expand_as(values), values, "amax")


def starting_weights(
    examples: Tensor, labels: Tensor, names: Tensor, repeats: float
) -> tuple[Tensor, Tensor]:
    """A weight (classes, size) and a bias, for centred (n, size) examples and their (n, classes) labels.

    They come in closed form, and with few examples they are most of the model.
    `names` (classes, size) points towards what each class's name means. `repeats` examples make a second.
    """
    asked, labels = labels != NOT_ASKED, labels.clamp(min=0)
    prior = (labels.sum(0) + 0.5) / (asked.sum(0) + 1)
    wanted = (labels - labels.sum(0) / asked.sum(0).clamp(min=1)) * asked
    taught = torch.from_numpy(ridge_weights(examples.numpy(), wanted.numpy(), asked.numpy(), RIDGE * repeats))

    # Names count for as much as they agree with the labels, so that "A7" or a foreign word does no harm.
    names = names - names.mean(0)
    guesses = examples @ names.T * asked
    named = names * (guesses * wanted).sum().clamp(min=0) / guesses.square().sum().clamp(min=1e-12)

    # Both estimate a change in probability, which this slope turns into a change in the logit.
    slope = (1 / (prior * (1 - prior))).clamp(max=STEEPEST)
    return TEMPER * slope[:, None] * (taught + named), prior.logit()
