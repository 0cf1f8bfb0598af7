"""Links the people in one keyframe to those in the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from detection.hardware import choice_for_actions
from linking import colour, motion, personnet
from linking.crops import Crops, cut_crops
from linking.matcher import Link, match

HOPELESS = -6  # log odds that even identical crops cannot make up for


@dataclass(eq=False)
class View:
    """A keyframe's RGB still and its (n, 4) normalised boxes. Keeps what is computed from them."""

    still: NDArray[np.uint8]
    boxes: NDArray[np.float64]

    def __post_init__(self) -> None:
        self.boxes = np.asarray(self.boxes, np.float64).reshape(-1, 4).clip(0, 1)

    @cached_property
    def crops(self) -> Crops:
        return cut_crops(self.still, self.boxes)

    @cached_property
    def colours(self) -> NDArray[np.float64]:
        return colour.histograms(self.crops)

    @cached_property
    def features(self) -> Tensor:
        return personnet.describe(self.crops)


@dataclass(frozen=True)
class Linker:
    network: personnet.PersonNet

    def link(self, before: View, after: View, between: Sequence[np.ndarray]) -> list[Link]:
        """`between` comes from `FramePicker.between`. The caller leaves out pairs that span a shot cut."""
        if not len(before.boxes) or not len(after.boxes):
            return []
        other_odds = np.sum(list(fixed_evidence(before, after, between).values()), axis=0)
        return self.decide(before.features, after.features, shared_visibility(before, after), other_odds)

    def decide(
        self, before: Tensor, after: Tensor, visible: motion.Matrix, other_odds: motion.Matrix
    ) -> list[Link]:
        """PersonNet is the dearest cue, and in a crowd most pairs are past its help."""
        return match(other_odds + self.looks(before, after, visible * (other_odds > HOPELESS)))

    def looks(self, before: Tensor, after: Tensor, visible: motion.Matrix) -> motion.Matrix:
        """PersonNet counts for half, as much of what it sees is colour, which is already counted."""
        return visible * self.network.log_odds(before, after, visible > 0) / 2


def fixed_evidence(before: View, after: View, between: Sequence[np.ndarray]) -> dict[str, motion.Matrix]:
    """Each cue's (n, m) log odds that two boxes hold one person, but for PersonNet's. They add up."""
    height, width = before.still.shape[:2]
    return {
        **motion.evidence(before.boxes, after.boxes, width / height, between),
        "colour": shared_visibility(before, after) * colour.log_odds(before.colours, after.colours),
    }


def shared_visibility(before: View, after: View) -> motion.Matrix:
    """Looks count for less as either person is hidden."""
    return np.sqrt(np.minimum(before.crops.visible[:, None], after.crops.visible))


def load_linker(weights: bytes | None = None) -> Linker:
    """`weights` is a trained PersonNet, as safetensors."""
    personnet.load_trunk(choice_for_actions().device)
    return Linker(personnet.load_personnet(weights))
