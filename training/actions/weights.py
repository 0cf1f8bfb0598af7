"""A model or a checkpoint as one safetensors file, with facts in its header. Nothing in it is ever run."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import safetensors.torch
import torch
from django.utils.module_loading import import_string

from core.boxes import MOST_BOXES
from core.errors import BadInput
from detection.hardware import choice_for_actions
from training.actions.model import ActionModel
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import RECIPES
from training.actions.scene import SceneModel
from training.runs.settings import as_stored

LONGEST_SPAN_MS = 60_000

Tensors = dict[str, torch.Tensor]


def pack(tensors: Mapping[str, torch.Tensor], facts: object) -> bytes:
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    return safetensors.torch.save(copies, {"tercet": json.dumps(facts)})


def unpack(file: bytes) -> tuple[Tensors, Any]:
    tensors = safetensors.torch.load(file)
    # The library reads metadata only from a path. The header is JSON, after its length.
    header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
    return tensors, json.loads(header["__metadata__"]["tercet"])


def build_model(spec: Spec) -> ActionModel:
    kind = SceneModel if spec.whole_scene else import_string(RECIPES[spec.recipe].model)
    return kind(spec).to(choice_for_actions().device)


def to_bytes(model: ActionModel) -> bytes:
    return pack(model.state_dict(), asdict(model.spec))


def load_model(file: bytes) -> ActionModel:
    try:
        tensors, facts = unpack(file)
        facts["classes"] = [ActionClass(**entry) for entry in facts["classes"]]
        facts["settings"] = as_stored(RECIPES[facts["recipe"]].settings, facts["settings"])
        model = build_model(_checked(Spec(**facts)))
        model.load_state_dict(tensors)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise BadInput(
            "These are not the weights of an action model, or they are from a later version of Tercet. "
            "Download the .safetensors file from a run's page."
        ) from error
    return model.eval()


def _checked(spec: Spec) -> Spec:
    numbers = [spec.interval_ms, spec.segment_ms, *(entry.id for entry in spec.classes)]
    texts = [spec.subject, *spec.individuals]
    texts += [text for entry in spec.classes for text in (entry.name, entry.group)]
    typed = all(type(number) is int for number in numbers) and all(type(text) is str for text in texts)
    spans_fit = typed and all(0 < span <= LONGEST_SPAN_MS for span in numbers[:2])
    counts_fit = spec.classes and len(spec.individuals) <= MOST_BOXES
    if not (spans_fit and counts_fit and isinstance(spec.exclusive, dict)):
        raise ValueError("The header was edited.")
    return spec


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
    """Where training has got to, in a form from which another process can carry on exactly."""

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
