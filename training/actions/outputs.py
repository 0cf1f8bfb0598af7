"""From logits to a loss and to probabilities: a sigmoid per class, or a softmax where classes exclude."""

import torch
from torch.nn import functional

from training.actions.footage import NOT_ASKED
from training.actions.recipe import Spec

# A logit that costs nothing and has no share in a softmax. Minus infinity times zero would be NaN.
LEFT_OUT = -1e4


class Outputs:
    def __init__(self, spec: Spec) -> None:
        groups = [entry.group for entry in spec.classes]
        self._independent = [index for index, group in enumerate(groups) if group not in spec.exclusive]
        members = {name: [i for i, group in enumerate(groups) if group == name] for name in spec.exclusive}
        self._exclusive = [
            (members[name], needed) for name, needed in spec.exclusive.items() if members[name]
        ]

    def loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """The mean over people, of (n, classes) each. Zero for nobody, and for whatever is NOT_ASKED."""
        logits, labels = (
            logits.float().masked_fill(labels == NOT_ASKED, LEFT_OUT),
            labels.float().clamp(min=0),
        )
        total = functional.binary_cross_entropy_with_logits(
            logits[:, self._independent], labels[:, self._independent], reduction="sum"
        )
        for members, required in self._exclusive:
            # Imported labels can break a group's rules: two share the weight, and a missing one has none.
            given = labels[:, members]
            counts = given.sum(1, keepdim=True)
            wanted = given / counts.clamp(min=1)
            wanted = wanted if required else torch.cat([wanted, (counts == 0).float()], 1)
            total = total - (wanted * _choices(logits[:, members], required).log_softmax(1)).sum()
        return total / max(len(logits), 1)

    def probabilities(self, logits: torch.Tensor) -> torch.Tensor:
        logits = logits.float()
        scores = logits.sigmoid()
        for members, required in self._exclusive:
            scores[:, members] = _choices(logits[:, members], required).softmax(1)[:, : len(members)]
        return scores


def _choices(logits: torch.Tensor, required: bool) -> torch.Tensor:
    """An optional group has one more choice, "none of them", whose logit is zero."""
    return logits if required else functional.pad(logits, (0, 1))
