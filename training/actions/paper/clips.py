"""Reads the frames around a keyframe, and the optical flow between them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch

from training.actions.batches import reading
from training.actions.footage import Footage
from training.actions.model import Inputs
from training.actions.paper.pixels import FLOW, PICTURE, STILL, Form, pixels_at, times_shown
from training.actions.recipe import Values
from training.actions.shelf import Arrays, Key


@dataclass(frozen=True, eq=False)
class ClipReader:
    """Gives `keyframe` (3, H, W), `rgb` (3, T, H, W) and `flow` (2, T, H, W), all as bytes; `boxes` (n, 4);
    `tubes` (n, T or 1, 4); and `labels` (n, classes) where they are known."""

    footage: Footage
    settings: Values
    clips: Collection[str]  # the streams that need more than the keyframe
    follows: bool

    def __call__(self, index: int, random: np.random.Generator | None = None) -> Inputs:
        example, settings = self.footage.examples[index], self.settings
        count, step_ms = settings["frames"] if self.clips else 1, settings["frame_step_ms"]
        times = (example.time_ms + (np.arange(count) - count // 2) * step_ms).tolist()
        boxes, tubes = example.boxes, example.boxes[:, None]
        if self.follows:
            paths = [self.footage.follow(person, times) for person in example.people.tolist()]
            tubes = np.array(paths, np.float32).reshape(-1, count, 4)
        if mirrored := random is not None and settings["mirror"] and random.random() < 0.5:
            boxes, tubes = _mirrored(boxes), _mirrored(tubes)
        size = settings["input_width"], settings["input_height"]
        form = Form(*size, step_ms, settings["flow_quality"], mirrored)
        inputs = {"boxes": torch.tensor(boxes), "tubes": torch.tensor(tubes)}
        if example.labels is not None:
            inputs["labels"] = torch.tensor(example.targets)
        pixels = self._pixels(form, times)
        return inputs | {name: torch.from_numpy(np.moveaxis(one, -1, 0)) for name, one in pixels.items()}

    def _pixels(self, form: Form, times_ms: list[int]) -> dict[str, np.ndarray]:
        """With their channels last."""
        shown = times_ms if "rgb" in self.clips else [times_ms[len(times_ms) // 2]]
        pictures = [Key(PICTURE, self, time) for time in shown]
        flows = [Key(FLOW, (self, form), time) for time in times_ms if "flow" in self.clips]
        found = reading.shelf.fetch(pictures + flows, partial(self._read, form))
        rgb = np.stack([cv2.flip(found[key], 1) if form.mirrored else found[key] for key in pictures])
        pixels = {"keyframe": rgb[len(rgb) // 2]}
        if "rgb" in self.clips:
            pixels["rgb"] = rgb
        if flows:
            pixels["flow"] = np.empty((len(flows), form.height, form.width, 2), np.uint8)
            for whole, key in zip(pixels["flow"], flows, strict=True):
                if found[key].size:
                    cv2.resize(found[key], (form.width, form.height), whole)
                else:
                    whole.fill(STILL)
        return pixels

    def _read(self, form: Form, keys: list[Key]) -> Arrays:
        pictures, flows = ({key.time_ms for key in keys if key.kind == kind} for kind in (PICTURE, FLOW))
        times, named = times_shown(form, pictures, flows), {(key.kind, key.time_ms): key for key in keys}
        read = reading.crew.read(pixels_at, self.footage, (times[0], times[-1]), form, pictures, flows)
        return {named[kind, time]: array for kind, time, array in read}


def _mirrored(boxes: np.ndarray) -> np.ndarray:
    return np.stack([1 - boxes[..., 2], boxes[..., 1], 1 - boxes[..., 0], boxes[..., 3]], -1)
