"""Footage to read, and the plainest way to read a clip of it, which the quick ways must agree with."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch

from tests.support.moving_actors import WAYS, texture
from tests.support.videos import make_video
from training.actions.footage import Example, FileSource, Footage
from training.actions.model import Inputs
from training.actions.paper.clips import ClipReader
from training.actions.paper.pixels import FASTEST


@contextmanager
def with_helpers(count: int) -> Iterator[None]:
    """As on a machine whose cores are enough for so many."""
    with (
        mock.patch("training.actions.batches.helper_count", return_value=count),
        mock.patch("training.actions.frozen.features.helper_count", return_value=count),
    ):
        yield


def pacing(path: Path, seconds: int, fps: float, size: tuple[int, int]) -> Footage:
    """Two people pace to and fro before a panning camera. Like a proxy, it has an I-frame every second."""
    random, whole = np.random.default_rng(0), np.tile(size, 2)
    backdrop, cloth = texture(random, size, 0, 110), texture(random, size, 90, 256)

    def boxes(time: float) -> np.ndarray:
        lefts = np.array([0.15, 0.6]) + 0.1 * np.sin([time, 1.3 * time])
        return np.array([[left, 0.2, left + 0.2, 0.9] for left in lefts], np.float32)

    def draw(frame: int) -> np.ndarray:
        picture = np.roll(backdrop, frame, 1)
        for left, top, right, bottom in (boxes(frame / fps) * whole).astype(int):
            picture[top:bottom, left:right] = cloth[: bottom - top, : right - left]
        return picture

    make_video(path, seconds, fps, size, draw=draw, options={"preset": "ultrafast", "g": str(round(fps))})
    labels = np.eye(len(WAYS), dtype=bool)[random.integers(len(WAYS), size=(seconds, 2))]
    examples = [
        Example(1000 * second, boxes(second), np.arange(2), np.ones(2, np.float32), labels[second])
        for second in range(seconds)
    ]
    return Footage(path.stem, FileSource(path), 0, 1000 * seconds, 1000, examples)


def clip_on_its_own(reader: ClipReader, index: int, mirrored: bool = False) -> Inputs:
    """A keyframe's pixels, with every picture resized and every flow computed for it alone."""
    settings, count = reader.settings, reader.settings["frames"]
    size = settings["input_width"], settings["input_height"]
    offsets = (np.arange(count + 1) - count // 2) * settings["frame_step_ms"]
    frames = reader.footage.frames_at(reader.footage.examples[index].time_ms + offsets, max(size))
    pictures = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
    pictures = [cv2.flip(picture, 1) for picture in pictures] if mirrored else pictures
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures]
    flows = (search.calc(before, after, None) for before, after in pairwise(greys))
    scale = 127.5 / (FASTEST * size[1])
    pixels = {
        "keyframe": pictures[count // 2],
        "flow": np.stack([(flow * scale + 128).clip(0, 255).astype(np.uint8) for flow in flows]),
    }
    if "rgb" in reader.clips:
        pixels["rgb"] = np.stack(pictures[:count])
    return {name: torch.tensor(np.moveaxis(one, -1, 0)) for name, one in pixels.items()}
