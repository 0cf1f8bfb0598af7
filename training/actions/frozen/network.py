"""The head as the default recipe goes on training it, beside a small network that corrects it."""

import torch
from torch import Tensor, nn

from training.actions.frozen import layout, motion
from training.actions.frozen.head import Head
from training.actions.model import Inputs

# The blocks' widths, in the order in which saved weights have them.
WIDTHS = {
    "whole": layout.WHOLE,
    "stripes": layout.STRIPES * layout.STRIPE,
    "scene": layout.WHOLE,
    "flow either way": 2 * motion.HISTOGRAMS,
    "flow left or right": motion.HISTOGRAMS,
    "speeds": motion.CELLS,
    "path": motion.PATH,
    "company": 3,
}
SIZE = sum(WIDTHS.values())
HIDDEN, PLACE = 256, 4
DROPOUT = 0.3
STEEPEST = 20
# The examples and the names partly say the same, so their sum is tempered.
TEMPER = 0.6


class Network(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(SIZE))
        self.register_buffer("scale", torch.ones(SIZE))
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

    def start_from(self, head: Head) -> None:
        prior = torch.from_numpy(head.prior)
        # This slope turns a change in probability into a change in the logit.
        slope = (1 / (prior * (1 - prior))).clamp(max=STEEPEST)
        weight = TEMPER * slope[:, None] * torch.from_numpy(head.weights)
        self.linear.load_state_dict({"weight": weight, "bias": prior.logit()})
        self.mean.copy_(torch.from_numpy(head.standard.mean))
        self.scale.copy_(torch.from_numpy(head.standard.scale))

    def forward(self, people: Inputs) -> Tensor:
        """(n, classes) logits for the people of several keyframes."""
        standard = (torch.hstack(list(blocks_of(people).values())) - self.mean) * self.scale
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
        whole, stripes, _, flows, _, speeds, path, _ = self.scale.split(list(WIDTHS.values()))
        return torch.cat([whole, stripes, flows[: motion.HISTOGRAMS], speeds, path])


def blocks_of(people: Inputs) -> dict[str, Tensor]:
    """Each person over their segment, weighted towards the keyframe."""
    before, now, after = people["tracklets"].unbind(1)
    blocks = layout.blocks_of((before + after) / 4 + now / 2, torch.hstack)
    blocks |= {"scene": people["scenes"], "company": _company(people)}
    return {name: blocks[name] for name in WIDTHS}


def _pairs(people: Inputs) -> tuple[Tensor, Tensor, Tensor]:
    """Each two people on one keyframe, both ways round, and the other's (pairs, 4) offset and size ratio."""
    keyframes, corners = people["keyframes"], people["boxes"].unflatten(1, (2, 2))
    one, other = (keyframes[:, None] == keyframes).fill_diagonal_(False).nonzero().unbind(1)
    centres, sides = corners.mean(1), (corners[:, 1] - corners[:, 0]).clamp(min=0.01)
    offset = ((centres[other] - centres[one]) / sides[one]).asinh()
    return one, other, torch.cat([offset, (sides[other] / sides[one]).log()], 1)


def _company(people: Inputs) -> Tensor:
    """(n, 3): whether anyone else is there, how close the nearest is, and how alike in size too."""
    one, _, relation = _pairs(people)
    closeness = [(-relation[:, :count].norm(dim=1)).exp() for count in (0, 2, 4)]
    return _strongest(torch.stack(closeness, 1), one, len(people["boxes"]))


def _strongest(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """For each of `count` people, the greatest of the rows that they own, or zeros."""
    empty = values.new_zeros(count, values.shape[1])
    return empty.scatter_reduce(0, owners[:, None].expand_as(values), values, "amax")
