"""The kinds of run, and what each provides. The web process reads these: no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from training.models import Run
from training.runs.holdout import linker_movies, proposer_movies
from training.runs.settings import Setting

Report = Callable[[float], None]


class GaveWay(Exception):
    """The run has stored how far it got, and goes on after the jobs that are waiting."""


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
    train: str  # the dotted path of a function that takes the Run and its Journal, and returns Trained
    # The field of Project that names the weights in use.
    project_field: str
    settings: Mapping[str, Setting] = field(default_factory=dict)
    # Raises BadInput if the project has too little to learn from. Runs in the web process.
    check: Callable[[Run], object] = lambda run: None
    switches_if_better: bool = False


TRAINERS: dict[str, Trainer] = {
    Run.Kind.PROPOSER: Trainer(
        "training.proposer.trainer.train",
        "proposer",
        {"steps": Setting(1000, "Batches to learn from.", (1, 1_000_000))},
        check=proposer_movies,
    ),
    Run.Kind.LINKER: Trainer(
        "training.personnet.trainer.train",
        "linker_weights",
        {"steps": Setting(500, "Batches to learn from.", (1, 100_000))},
        check=linker_movies,
        switches_if_better=True,
    ),
    Run.Kind.ACTIONS: Trainer("training.actions.trainer.train", "action_model"),
}
