"""Any Hugging Face object detector, by id or from a folder."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection
from transformers.utils import logging

from core.errors import BadInput, explained
from detection.hardware import best_device, fast_precision
from detection.inference import prepare, to_pixels

OUTPUT_LAYERS = ["class_labels_classifier", "bbox_predictor"]
TRUNK = "model.backbone.model"


class HubDetector:
    def __init__(self, source: str) -> None:
        self.model, self.processor = load(source)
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


def load(source: str) -> tuple[Any, Any]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with explained(f"The proposer “{source}” cannot be loaded"):
        try:
            return read(source, local_files_only=True)
        except OSError:
            return read(source, local_files_only=False)


def read(source: str, local_files_only: bool) -> tuple[Any, Any]:
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    model, report = AutoModelForObjectDetection.from_pretrained(
        source, dtype=torch.float32, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise BadInput(f"it has no trained weights for {min(report['missing_keys'])}.")
    return model, AutoImageProcessor.from_pretrained(source, **options)
