"""Reads the frames around a keyframe, and the optical flow between them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import torch

from training.actions.footage import Footage
from training.actions.model import Inputs
from training.actions.recipe import Values

# Of the picture's height in one frame: the 20 pixels at which Kinetics' flow was cut off, at full size.
FASTEST = 20 / 320


@dataclass(frozen=True)
class ClipReader:
    """Gives `keyframe` (3, H, W), `rgb` (3, T, H, W) and `flow` (2, T, H, W), all as bytes; `boxes` (n, 4);
    `tubes` (n, T or 1, 4); and `labels` (n, classes) where they are known."""

    footage: Footage
    settings: Values
    clips: Collection[str]  # the streams that need more than the keyframe
    follows: bool

    def __call__(self, index: int, random: np.random.Generator | None = None) -> Inputs:
        example = self.footage.examples[index]
        count = self.settings["frames"] if self.clips else 1
        # Each frame's flow leads to the next, so the last needs one more.
        offsets = np.arange(count + ("flow" in self.clips)) - count // 2
        times = (example.time_ms + offsets * self.settings["frame_step_ms"]).tolist()
        pictures = self._pictures(times)
        boxes, tubes = example.boxes, example.boxes[:, None]
        if self.follows:
            paths = [self.footage.follow(person, times[:count]) for person in example.people.tolist()]
            tubes = np.array(paths, np.float32).reshape(-1, count, 4)
        if random is not None and self.settings["mirror"] and random.random() < 0.5:
            pictures = [cv2.flip(picture, 1) for picture in pictures]
            boxes, tubes = _mirrored(boxes), _mirrored(tubes)
        inputs = {"keyframe": np.moveaxis(pictures[count // 2], -1, 0), "boxes": boxes, "tubes": tubes}
        if "rgb" in self.clips:
            inputs["rgb"] = np.moveaxis(np.stack(pictures[:count]), -1, 0)
        if "flow" in self.clips:
            inputs["flow"] = np.moveaxis(optical_flow(pictures), -1, 0)
        if example.labels is not None:
            inputs["labels"] = example.targets
        return {name: torch.tensor(values) for name, values in inputs.items()}

    def _pictures(self, times_ms: Sequence[int]) -> list[np.ndarray]:
        size = self.settings["input_width"], self.settings["input_height"]
        frames = self.footage.frames_at(times_ms, max(size))
        return [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]


def optical_flow(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """(T - 1, H, W, 2) uint8: motion to the right and down, from -`FASTEST` at 0 to `FASTEST` at 255."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures]
    scale = 127.5 / (FASTEST * len(greys[0]))
    flows = (search.calc(before, after, None) for before, after in pairwise(greys))  # type: ignore[call-overload]
    return np.stack([(flow * scale + 128).clip(0, 255).astype(np.uint8) for flow in flows])


def _mirrored(boxes: np.ndarray) -> np.ndarray:
    return np.stack([1 - boxes[..., 2], boxes[..., 1], 1 - boxes[..., 0], boxes[..., 3]], -1)
