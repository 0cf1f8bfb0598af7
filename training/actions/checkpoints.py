"""Where training has got to, in a form from which another process can carry on exactly."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Self

from training.actions.weights import Tensors, pack, unpack


@dataclass
class Progress:
    # After tuning, a cheap recipe starts again on all training movies, and stops at `best_epoch`.
    refitting: bool = False
    finished: bool = False
    step: int = 0
    best_epoch: int = 0
    movies: list[list[str]] = field(default_factory=list)  # learned from, and tuned on
    # Pairs of an epoch and a value.
    loss: list[tuple[float, float]] = field(default_factory=list)
    tuning_map: list[tuple[float, float]] = field(default_factory=list)


@dataclass
class Checkpoint:
    progress: Progress
    weights: Tensors
    best_weights: Tensors = field(default_factory=dict)
    optimiser: dict[int, Tensors] = field(default_factory=dict)  # by parameter

    def to_bytes(self) -> bytes:
        parts = {"weights": self.weights, "best": self.best_weights}
        parts |= {str(parameter): held for parameter, held in self.optimiser.items()}
        tensors = {f"{part}/{name}": tensor for part, held in parts.items() for name, tensor in held.items()}
        return pack(tensors, asdict(self.progress))

    @classmethod
    def from_bytes(cls, file: bytes) -> Self:
        tensors, progress = unpack(file)
        parts: dict[str, Tensors] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        optimiser = {int(part): held for part, held in parts.items() if part.isdigit()}
        return cls(Progress(**progress), parts["weights"], parts["best"], optimiser)
