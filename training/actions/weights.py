"""A trained model as one safetensors file, whose header holds its `Spec`. Nothing in it is ever run."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import safetensors.torch
import torch
from django.utils.module_loading import import_string

from core.errors import BadInput
from detection.hardware import choice_for_actions
from training.actions.model import ActionModel
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import RECIPES
from training.runs.settings import completed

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
    return import_string(RECIPES[spec.recipe].model)(spec).to(choice_for_actions().device)


def to_bytes(model: ActionModel) -> bytes:
    return pack(model.state_dict(), asdict(model.spec))


def load_model(file: bytes) -> ActionModel:
    try:
        tensors, facts = unpack(file)
        facts["classes"] = [ActionClass(**entry) for entry in facts["classes"]]
        facts["settings"] = completed(RECIPES[facts["recipe"]].settings, facts["settings"])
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
    texts = [spec.subject, *(text for entry in spec.classes for text in (entry.name, entry.group))]
    typed = all(type(number) is int for number in numbers) and all(type(text) is str for text in texts)
    spans_fit = typed and all(0 < span <= LONGEST_SPAN_MS for span in numbers[:2])
    if not (spans_fit and spec.classes and isinstance(spec.exclusive, dict)):
        raise ValueError("The header was edited.")
    return spec
