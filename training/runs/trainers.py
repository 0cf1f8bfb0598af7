"""What a kind of run provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from training.models import Run
from training.runs.journal import Journal
from training.runs.settings import Setting

Report = Callable[[float], None]


@dataclass(frozen=True)
class Trained:
    """A new model, and its score on held-out movies beside that of the model in use."""

    weights: bytes  # safetensors
    metric: str
    score: float | None
    current_score: float | None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trainer:
    train: Callable[[Run, Journal], Trained]
    # The field of Project that names the weights in use.
    project_field: str
    settings: Mapping[str, Setting] = field(default_factory=dict)
    # Raises BadInput if the project has too little to learn from. Runs in the web process.
    check: Callable[[Run], object] = lambda run: None
    switches_if_better: bool = False
