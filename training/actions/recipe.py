"""What a recipe is, and what a trained model says about itself. The web process reads these: no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from training.runs.settings import Setting

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Work:
    """Billions of multiply-adds for one person's keyframe, from which a run's length is estimated."""

    once: float  # at most once a second, before the first epoch, and not again while the cache lasts
    each_epoch: float  # forward and backward


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    summary: str
    model: str  # the dotted path of its ActionModel
    settings: Mapping[str, Setting]  # including `loop_settings`
    work: Callable[[Values], Work]
    # Whether epochs are so cheap that, once tuned, it is trained again with the tuning movies too.
    refits: bool = False
    # The settings that mean nothing for a whole scene.
    for_boxes: tuple[str, ...] = ()
    # Raises BadInput for settings that cannot work together, and for weights that cannot be had.
    check: Callable[[Values], object] = lambda values: None


def loop_settings(epochs: int, batch_size: int, learning_rate: float) -> dict[str, Setting]:
    return {
        "epochs": Setting(epochs, "Passes over the training keyframes.", (1, 1000)),
        "batch_size": Setting(batch_size, "Keyframes in each step, over all GPUs.", (1, 4096)),
        "learning_rate": Setting(learning_rate, "The peak, after a short warm-up.", (1e-7, 1)),
        "processes": Setting(0, "How many share each step. 0 takes one for each GPU.", (0, 64)),
    }


@dataclass(frozen=True)
class ActionClass:
    id: int  # its number in the vocabulary
    name: str
    group: str


@dataclass(frozen=True)
class Spec:
    """All that is needed to build a model again. It travels inside the weights file."""

    recipe: str
    settings: dict[str, Any]
    classes: list[ActionClass]  # in the order of the model's outputs
    exclusive: dict[str, bool]  # the groups that allow one label, and whether each requires one
    interval_ms: int
    segment_ms: int
    subject: str
    whole_scene: bool = False
    individuals: list[str] = field(default_factory=list)  # those that a whole scene names, by person id

    @property
    def people(self) -> range:
        """The ids of a whole scene's individuals."""
        return range(len(self.individuals) or 1)
