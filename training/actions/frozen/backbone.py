"""A pretrained image or video model, as something that describes a few crops of a person."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer
from transformers.utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, logging

from core.errors import BadInput
from detection.hardware import fast_precision
from training.actions.frozen.layout import STRIPE, STRIPES, WHOLE


class Backbone:
    def __init__(self, folder: Path, device: torch.device) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model, report = AutoModel.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        # A classifier's checkpoint lacks the layers that only the bare model ends in.
        if missing := [
            key for key in report["missing_keys"] if not key.startswith(("pooler.", "layernorm."))
        ]:
            raise BadInput(f"it has no trained weights for {min(missing)}.")
        self._pools = not report["missing_keys"]
        self._folder, self._device, self._model = folder, device, model.to(device).eval()
        self._vision = getattr(model, "vision_model", model)
        if not self._vision.main_input_name.startswith("pixel_values"):
            raise BadInput("it is not a model of images or videos.")
        config = self._config = self._vision.config
        # X-CLIP takes frames as separate images that pass messages, so it can take any number of them.
        self._is_xclip = model.config.model_type == "xclip"
        clip = getattr(config, "num_frames", None) or getattr(config, "frames_per_clip", None)
        self.clip_frames: int | None = None if self._is_xclip else clip
        self.size, mean, deviation = _preprocessing(folder, config)
        self._mean, self._deviation = (torch.tensor(values, device=device) for values in (mean, deviation))

    @torch.inference_mode()
    def describe(self, crops: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(n, APPEARANCE) for (n, frames, size, size, 3) crops and the (n, frames, 4) boxes in them."""
        count, frames = crops.shape[:2]
        pixels = (torch.from_numpy(crops).to(self._device) / 255 - self._mean) / self._deviation
        pixels = pixels.permute(0, 1, 4, 2, 3)
        if self._is_xclip:
            for layer in self._vision.encoder.layers:
                layer.num_frames = frames
        with fast_precision(self._device):
            outputs = self._vision(pixels if self.clip_frames else pixels.flatten(0, 1))
        pooled = getattr(outputs, "pooler_output", None) if self._pools else None
        grid = self._grid(outputs.last_hidden_state.float(), pooled)
        grid = grid.reshape(count, -1, *grid.shape[-3:])
        whole = grid.mean((2, 3)) if pooled is None else pooled.float().reshape(count, -1, grid.shape[-1])
        places = functional.adaptive_avg_pool1d(torch.from_numpy(boxes).mT, grid.shape[1]).mT
        weights = _stripe_weights(places, grid.shape[2]).to(grid)
        stripes = torch.einsum("ntsyx,ntyxc->nsc", weights, functional.normalize(grid, dim=-1))
        parts = [
            _fitted(functional.normalize(whole, dim=-1).mean(1), WHOLE),
            _fitted(stripes, STRIPE).flatten(1),
        ]
        return (torch.cat(parts, 1) * math.sqrt(WHOLE)).cpu().numpy()

    def _grid(self, hidden: Tensor, pooled: Tensor | None) -> Tensor:
        """(inputs, times, side, side, channels), from a feature map or from tokens."""
        if hidden.ndim == 4:
            channels_last = pooled is not None and hidden.shape[1] != pooled.shape[1]
            return (hidden if channels_last else hidden.permute(0, 2, 3, 1))[:, None]
        times = (self.clip_frames or 1) // int(np.ravel(getattr(self._config, "tubelet_size", 1))[0])
        side = math.isqrt(hidden.shape[1] // times)
        patches = hidden[:, -times * side * side :]  # class and register tokens come first
        if self._config.model_type == "timesformer":
            return patches.unflatten(1, (side, side, times)).movedim(3, 1)
        return patches.unflatten(1, (times, side, side))

    @torch.inference_mode()
    def directions(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, WHOLE): the way that pictures of each text lie, or zeros if the model reads no text."""
        if not hasattr(self._model, "get_text_features") or not any(self._folder.glob("tokenizer*.json")):
            return np.zeros((len(texts), WHOLE), np.float32)
        tokenizer = AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)
        longest = self._model.config.text_config.max_position_embeddings
        # SigLIP reads its answer from the last position, so it must be padded in full.
        padding = "max_length" if self._model.config.model_type.startswith("siglip") else "longest"
        tokens = tokenizer(
            list(texts), padding=padding, truncation=True, max_length=longest, return_tensors="pt"
        )
        meanings = functional.normalize(
            self._model.get_text_features(**tokens.to(self._device)).pooler_output
        )
        if projection := getattr(self._model, "visual_projection", None):
            meanings = meanings @ projection.weight
        return _fitted(meanings, WHOLE).cpu().numpy()


def _preprocessing(folder: Path, config: Any) -> tuple[int, Sequence[float], Sequence[float]]:
    """The side of its input, and each colour's mean and deviation."""
    if timm := getattr(config, "pretrained_cfg", None):
        return timm["input_size"][-1], timm["mean"], timm["std"]
    path = next(folder.glob("*preprocessor_config.json"), None)
    stated = json.loads(path.read_text()) if path else {}
    size = stated.get("crop_size") or getattr(config, "image_size", None) or stated.get("size") or 224
    side = min(size.values()) if isinstance(size, dict) else size
    return (
        side,
        stated.get("image_mean", IMAGENET_DEFAULT_MEAN),
        stated.get("image_std", IMAGENET_DEFAULT_STD),
    )


def _stripe_weights(boxes: Tensor, side: int) -> Tensor:
    """(n, times, STRIPES, side, side): how much of each stripe of a person, head to foot, is in each cell."""
    x1, y1, x2, y2 = boxes[..., None].unbind(-2)
    levels = y1 + (y2 - y1) * torch.linspace(0, 1, STRIPES + 1)
    edges = torch.linspace(0, 1, side + 1)

    def overlap(start: Tensor, end: Tensor) -> Tensor:
        return edges.clamp(start[..., None], end[..., None]).diff()

    weights = overlap(levels[..., :-1], levels[..., 1:])[..., None] * overlap(x1, x2)[..., None, :]
    return weights / weights.sum((1, 3, 4), keepdim=True).clamp(min=1e-9)


def _fitted(vectors: Tensor, width: int) -> Tensor:
    """Pads or projects to one width, so that the head's shape and the cache's size suit every backbone."""
    channels = vectors.shape[-1]
    if channels <= width:
        return functional.pad(vectors, (0, width - channels))
    return vectors @ _projection(channels, width).to(vectors)


@cache
def _projection(channels: int, width: int) -> Tensor:
    """Orthonormal and random, but the same everywhere: NumPy never changes what RandomState draws."""
    basis, triangle = np.linalg.qr(np.random.RandomState(0).standard_normal((channels, width)))
    return torch.from_numpy(basis * np.sign(triangle.diagonal())).float()
