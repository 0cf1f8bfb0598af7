"""Which subjects a proposer knows, as far as can be told without loading it. No torch, and no network."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from core.errors import BadInput
from core.names import near_names
from core.subjects import COCO, COMPUTER_MOUSE, class_for, noun_for, plain_classes, singular
from detection.sources import CHECKPOINT_ENDINGS, DETR, DETR_SOURCE, FASTER_RCNN, TRAINED

# Detectors that take the subject as text, by model type: their usual threshold, and their prompt.
PROMPTED = {
    "owlvit": (0.1, "a photo of {}"),
    "owlv2": (0.2, "a photo of {}"),
    "grounding-dino": (0.35, "{}"),
}


class UnknownSubject(BadInput):
    def __init__(self, proposer: str, subject: str, classes: Collection[str]) -> None:
        super().__init__(
            f"The proposer “{proposer}” has no class “{subject}”. {other_meaning(subject, classes)}"
            f"It knows: {', '.join(sorted(classes))}. For anything else, name a text-prompted proposer "
            "such as google/owlv2-base-patch16-ensemble, or one that a project has fine-tuned."
        )


def other_meaning(subject: str, classes: Collection[str]) -> str:
    """Empty, or a sentence and a space, about the class that may have been meant by an unknown subject."""
    noun = singular(subject)
    if noun == "mouse" and COMPUTER_MOUSE in classes:
        return f"“Mouse” means the animal, and the device is “{COMPUTER_MOUSE}”. "
    near = near_names(noun, classes, most=1) if len(noun) > 4 else []  # a goat is no slip for a boat
    return "".join(f"Did you mean “{name}”? " for name in near)


def meaning(proposer: str, subject: str) -> str:
    """What will come of choosing this subject, for whoever has just done so."""
    classes, noun = classes_of(proposer, subject), noun_for(subject)
    if classes is None:
        return f"The subject is “{noun.one}”. If the proposer does not know it, people draw the first boxes."
    if not (found := class_for(subject, classes)):
        return (
            f"The proposer does not know {noun.many}, so people draw the first boxes, and Tercet learns "
            f"from them. {other_meaning(subject, classes)}"
        ).rstrip()
    if found == noun.one:
        return f"The proposer will look for {noun.many}."
    return f"The proposer will look for {noun.many} as its class “{found}”, so it boxes any {found}."


def classes_of(proposer: str, subject: str) -> list[str] | None:
    """Their plain names. None if only loading it can tell.

    One that is prompted, or was trained in the project, has just the subject.
    """
    if proposer in ("", FASTER_RCNN, DETR, DETR_SOURCE):
        return COCO
    if proposer.startswith(TRAINED):
        return [singular(subject)]
    if proposer.endswith(CHECKPOINT_ENDINGS):
        return None
    try:
        config = json.loads(_config_file(proposer).read_bytes())
        if config["model_type"] in PROMPTED:
            return [singular(subject)]
        return list(plain_classes(config["id2label"]))
    except (OSError, ValueError, KeyError, TypeError):  # loading it will say what is wrong
        return None


def check_subject(proposer: str, subject: str) -> str | None:
    """The class that will find it, where that can be told."""
    if (classes := classes_of(proposer, subject)) is None:
        return None
    if found := class_for(subject, classes):
        return found
    raise UnknownSubject(proposer or FASTER_RCNN, subject, classes)


def _config_file(source: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    if os.path.isdir(source):  # noqa: PTH112 (pathlib raises for a very long name)
        return Path(source, "config.json")
    return Path(try_to_load_from_cache(source, "config.json"))  # type: ignore[arg-type]
