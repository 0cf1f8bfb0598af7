"""What a kind of run provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from formats.errors import BadInput
from training.models import Run

Report = Callable[[float], None]


@dataclass(frozen=True)
class Trained:
    """A new model, and its score on held-out movies beside that of the model in use."""

    weights: bytes  # safetensors
    metric: str
    score: float
    current_score: float | None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trainer:
    train: Callable[[Run, Report], Trained]
    # The field of Project that names the weights in use.
    project_field: str
    # Each setting's default, least and greatest value.
    settings: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    # Raises BadInput if the project has too little to learn from. Runs in the web process.
    check: Callable[[Run], object] = lambda run: None
    switches_if_better: bool = False

    def completed(self, given: object) -> dict[str, float]:
        """The given settings, checked, over the defaults."""
        if not isinstance(given, dict) or given.keys() - self.settings.keys():
            raise BadInput(f"This kind of run has these settings: {', '.join(self.settings) or 'none'}.")
        chosen = {}
        for name, (default, least, greatest) in self.settings.items():
            value = chosen[name] = given.get(name, default)
            if type(value) not in (int, type(default)) or not least <= value <= greatest:
                number = "a whole number" if isinstance(default, int) else "a number"
                raise BadInput(f"The setting {name} must be {number} from {least:g} to {greatest:g}.")
        return chosen
