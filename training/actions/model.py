"""What the loop asks of a recipe's model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from training.actions.footage import Footage
from training.actions.outputs import Outputs
from training.actions.recipe import Spec

Inputs = dict[str, torch.Tensor]
# Gives one keyframe's inputs, on the CPU, by its index in the footage. With a generator, it may augment.
Reader = Callable[[int, np.random.Generator | None], Inputs]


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
