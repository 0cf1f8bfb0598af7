"""Any Hugging Face object detector, by id or from a folder: with classes of its own, or prompted by text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)
from transformers.utils import logging

from core.downloads import downloading
from core.errors import BadInput, explained
from core.subjects import noun_for
from detection.hardware import best_device, fast_precision
from detection.inference import prepare, to_pixels
from detection.known_subjects import PROMPTED

OUTPUT_LAYERS = ["class_labels_classifier", "bbox_predictor"]
TRUNK = "model.backbone.model"


class HubDetector:
    def __init__(self, model: Any, processor: Any) -> None:
        self.model, self.processor = model, processor
        self.device = best_device()
        self.classes: dict[int, str] = self.model.config.id2label
        # Any other detector runs as its own preprocessing says: some were trained at a single size.
        self.resizable = self.model.config.model_type == "detr"
        # DETR's softmax is far surer of itself than the sigmoids of later detectors.
        self.threshold = {"detr": 0.97, "yolos": 0.9}.get(self.model.config.model_type, 0.5)
        if self.resizable:
            # Only timm's trunks, which DETR's own weights have, can be traced.
            trunk = [TRUNK] if type(self.model.get_submodule(TRUNK)).__module__.startswith("timm") else []
            prepare(self.model, self.device, OUTPUT_LAYERS, trunk, partial(self.detect, floor=1))
        else:
            self.model.to(self.device)

    def detect(
        self, stills: Sequence[np.ndarray], size: tuple[int, int], floor: float
    ) -> list[dict[str, torch.Tensor]]:
        if self.resizable:
            mean, deviation = (
                torch.tensor(values, device=self.device).view(3, 1, 1)
                for values in (self.processor.image_mean, self.processor.image_std)
            )
            with fast_precision(self.device):
                outputs = self.model((to_pixels(stills, size, self.device) - mean) / deviation)
        else:
            inputs = self.processor(list(stills), input_data_format="channels_last", return_tensors="pt")
            outputs = self.model(**inputs.to(self.device))
        return self.processor.post_process_object_detection(outputs, threshold=floor)


class PromptedDetector:
    """Finds what a text names. Its scores are moved so that its own usual threshold becomes a half."""

    resizable = False
    threshold = 0.5

    def __init__(self, model: Any, processor: Any, subject: str) -> None:
        self.device = best_device()
        self.model, self.processor = model.to(self.device), processor
        self.classes = {0: subject}
        self.usual, wording = PROMPTED[model.config.model_type]
        self.prompt = wording.format(noun_for(subject).a)

    def detect(
        self, stills: Sequence[np.ndarray], size: tuple[int, int], floor: float
    ) -> list[dict[str, torch.Tensor]]:
        inputs = self.processor(
            images=list(stills),
            text=[[self.prompt]] * len(stills),
            truncation=True,
            input_data_format="channels_last",
            return_tensors="pt",
        )
        height, width = stills[0].shape[:2]
        # Through pixels, because OWLv2's own boxes are shares of the square that it pads a picture to.
        found = self.processor.post_process_grounded_object_detection(
            self.model(**inputs.to(self.device)),
            threshold=_moved(floor, 1 - self.usual),
            target_sizes=[(height, width)] * len(stills),
        )
        return [
            {
                "boxes": one["boxes"] / one["boxes"].new_tensor([width, height] * 2),
                "scores": _moved(one["scores"], self.usual),
                "labels": torch.zeros_like(one["scores"], dtype=torch.int64),
            }
            for one in found
        ]


def _moved(score: Any, middle: float) -> Any:
    """With its odds scaled so that `middle` becomes a half. Moving it by 1 - `middle` undoes that."""
    return score * (1 - middle) / (score * (1 - middle) + (1 - score) * middle)


def hub_detector(source: str, subject: str) -> HubDetector | PromptedDetector:
    model, processor = load(source)
    if model.config.model_type in PROMPTED:
        return PromptedDetector(model, processor, subject)
    return HubDetector(model, processor)


def load(source: str) -> tuple[Any, Any]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with explained(f"The proposer “{source}” cannot be loaded"):
        try:
            return read(source, local_files_only=True)
        except OSError:
            with downloading(source) as counter:
                return read(source, local_files_only=False, tqdm_class=counter)


def read(source: str, local_files_only: bool, **for_weights: Any) -> tuple[Any, Any]:
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    prompted = AutoConfig.from_pretrained(source, **options).model_type in PROMPTED
    models = AutoModelForZeroShotObjectDetection if prompted else AutoModelForObjectDetection
    model, report = models.from_pretrained(
        source, dtype=torch.float32, output_loading_info=True, **options, **for_weights
    )
    if report["missing_keys"]:
        raise BadInput(f"it has no trained weights for {min(report['missing_keys'])}.")
    return model, (AutoProcessor if prompted else AutoImageProcessor).from_pretrained(source, **options)
