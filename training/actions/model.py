"""What the loop asks of a recipe's model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.actions.footage import NOT_ASKED, Footage
from training.actions.recipe import Spec

# A logit that costs nothing and has no share in a softmax. Minus infinity times zero would be NaN.
LEFT_OUT = -1e4

Inputs = dict[str, torch.Tensor]
# Gives one keyframe's inputs, on the CPU, by its index in the footage. With a generator, it may augment.
Reader = Callable[[int, np.random.Generator | None], Inputs]


class Outputs:
    """From logits to a loss and to probabilities: a sigmoid per class, or a softmax where classes exclude."""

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


@dataclass(frozen=True)
class Found:
    """The people on one keyframe, and what they may be doing."""

    boxes: np.ndarray  # (n, 4) in 0..1
    scores: np.ndarray  # (n, classes) in 0..1


class ActionModel(nn.Module):
    """`state_dict` is what is saved, so a backbone that stays as it was downloaded is kept out of it."""

    # Whether it has region proposals of its own. Otherwise the project's proposer and linker supply people.
    finds_people = False
    # Whether reading a keyframe decodes video, so that it is worth doing ahead in threads.
    reads_video = True

    def __init__(self, spec: Spec) -> None:
        """Builds the layers and reads no file, since saved weights may follow."""
        super().__init__()
        self.spec = spec
        self.outputs = Outputs(spec)

    def reader(self, footage: Footage) -> Reader:
        """Does whatever a movie needs only once. The model is on its device by then."""
        raise NotImplementedError

    def readers(self, movies: Sequence[Footage]) -> Iterator[Reader]:
        """Each movie's `reader`. A model may prepare several at once."""
        return map(self.reader, movies)

    def begin(self, keyframes: Sequence[tuple[Reader, int]]) -> None:
        """Sets the starting weights, given the keyframes to learn from."""

    def optimiser(self) -> torch.optim.Optimizer:
        learning = [weights for weights in self.parameters() if weights.requires_grad]
        return torch.optim.AdamW(learning, self.spec.settings["learning_rate"])

    def forward(self, batch: list[Inputs]) -> torch.Tensor:
        """The mean loss. A batch may have nobody in it, and the loss must still have a gradient."""
        raise NotImplementedError

    def classify(self, batch: list[Inputs]) -> list[np.ndarray]:
        """(n, classes) probabilities for each keyframe's given boxes."""
        raise NotImplementedError

    def detect(self, batch: list[Inputs]) -> list[Found]:
        """For a model that `finds_people`: ignores the given boxes."""
        raise NotImplementedError
