"""Links the people in one keyframe to those in the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from linking import colour, motion, personnet
from linking.crops import Crops, cut_crops
from linking.matching import Link, match

__all__ = ["Link", "Linker", "View", "load_linker"]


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
        return match(np.sum(list(self.evidence(before, after, between).values()), axis=0))

    def evidence(self, before: View, after: View, between: Sequence[np.ndarray]) -> dict[str, motion.Matrix]:
        """Each cue's (n, m) log odds that two boxes hold one person. They add up."""
        height, width = before.still.shape[:2]
        visible = shared_visibility(before.crops, after.crops)
        return {
            **motion.evidence(before.boxes, after.boxes, width / height, between),
            "colour": visible * colour.log_odds(before.colours, after.colours),
            "personnet": visible * self.network.log_odds(before.features, after.features),
        }


def shared_visibility(before: Crops, after: Crops) -> motion.Matrix:
    """Looks count for less as either person is hidden."""
    return np.sqrt(np.minimum(before.visible[:, None], after.visible))


def load_linker(weights: bytes | None = None) -> Linker:
    """`weights` is a trained PersonNet, as safetensors."""
    personnet.load_trunk()
    return Linker(personnet.load_personnet(weights))
