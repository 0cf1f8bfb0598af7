"""Footage to read, and the plain ways in which version 0.1.0 read it, for the quick ways to be close to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch

from linking.flow import follow_camera
from tests.support.moving_actors import WAYS, texture
from tests.support.videos import make_video
from training.actions.crew import ALONE
from training.actions.footage import Example, FileSource, Footage
from training.actions.frozen import layout, motion
from training.actions.frozen.appearance import Appearance
from training.actions.frozen.looks import SCENE, chunks_of_looks
from training.actions.frozen.pixels import described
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
    shown = reader.footage.frames_at(reader.footage.examples[index].time_ms + offsets, max(size))
    pictures = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in shown]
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


def looks_on_their_own(footage: Footage, side: int = 224, frames: int = 2) -> tuple[list, np.ndarray]:
    """The default recipe's crops and motion histograms for a short movie, each kind from its own pass."""
    (looks,) = chunks_of_looks(footage)
    scenes, people = ([one for one in looks if (one.person is SCENE) == scene] for scene in (True, False))
    crops = [*_plain_crops(footage, scenes, 1, side), *_plain_crops(footage, people, frames, side)]
    starting, sums = defaultdict(list), np.zeros((len(people), motion.FIELDS, motion.CELLS, motion.BINS))
    for time, look, box in motion.Motion(footage, people, people).wanted:
        starting[time].append((look, box))
    search, counts = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST), np.zeros(len(people))
    search.setFinestScale(0)
    times, pair = sorted({time + step for time in starting for step in (0, motion.STEP_MS)}), []
    for time, picture in zip(times, footage.frames_at(times, motion.SHORT_SIDE), strict=True):
        pair = [*pair[-1:], cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)]
        if steps := starting.get(time - motion.STEP_MS):
            camera = follow_camera(pair, np.array([box for _, box in steps]))
            for look, box in steps:
                first, second, scale = motion.patches(*pair, camera, box)
                flow = search.calc(first, second, None)[(slice(motion.MARGIN, -motion.MARGIN),) * 2]
                flow = cv2.resize(flow, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                sums[look] += _plain_histograms(flow * scale.astype(float))
                counts[look] += 1
    means = sums / counts[:, None, None, None]
    shares = np.sqrt(means / (means.sum((2, 3), keepdims=True) + motion.STILL))
    return crops, shares.reshape(len(people), -1)


def _plain_crops(footage, looks, frames, side):
    wanted = sorted((time, index) for index, look in enumerate(looks) for time in look.times(frames))
    crops = {}
    for (time, index), picture in zip(wanted, footage.frames_at([t for t, _ in wanted], 720), strict=True):
        whole = np.array(picture.shape[1::-1])
        corners = looks[index].boxes(footage, [time]).reshape(2, 2) * whole
        width, height = sides = np.clip(1.2 * (corners[1] - corners[0]).max(), 2, whole).astype(int)
        left, top = np.clip(corners.mean(0) - sides / 2, 0, whole - sides).astype(int)
        how = cv2.INTER_AREA if sides.min() > side else cv2.INTER_CUBIC
        crop = picture[top : top + height, left : left + width]
        crops[index, time] = cv2.resize(crop, (side, side), interpolation=how)
    return [crops[key] for key in sorted(crops)]


def _plain_histograms(flow):
    height, width, _ = flow.shape
    trunk = np.median(flow[height // 5 : 5 * height // 8, width // 3 : 2 * width // 3], axis=(0, 1))
    down, across = np.gradient(flow, axis=(0, 1))
    vectors = np.stack([flow @ (1, 1j), (flow - trunk) @ (1, 1j), *np.moveaxis(across + 1j * down, -1, 0)])
    rows, columns = np.arange(height) * motion.ROWS // height, np.arange(width) * motion.COLUMNS // width
    cells = np.arange(motion.FIELDS)[:, None, None] * motion.CELLS + rows[:, None] * motion.COLUMNS + columns
    lower, beyond = np.divmod(np.angle(vectors) / (2 * np.pi) * motion.BINS, 1)
    counts = np.zeros(motion.HISTOGRAMS)
    for bins, share in ((lower, 1 - beyond), (lower + 1, beyond)):
        places = cells * motion.BINS + bins.astype(int) % motion.BINS
        counts += np.bincount(places.ravel(), (share * abs(vectors)).ravel(), motion.HISTOGRAMS)
    return counts.reshape(motion.FIELDS, motion.CELLS, motion.BINS) * motion.CELLS / (height * width)


class Onlooker:
    """In place of a backbone, so that only reading is left. It keeps the crops that it is shown."""

    size, clip_frames = 224, None

    def __init__(self):
        self.crops = []

    def describe(self, crops, boxes):
        self.crops.append(crops)
        return np.zeros((len(crops), layout.APPEARANCE))


def looks_as_read(footage: Footage) -> tuple[list, np.ndarray]:
    """What `looks_on_their_own` gives, as the default recipe reads it."""
    (looks,) = chunks_of_looks(footage)
    scenes, people = ([one for one in looks if (one.person is SCENE) == scene] for scene in (True, False))
    onlookers = Onlooker(), Onlooker()
    appearances = [
        Appearance(footage, scenes, onlookers[0], 1, None, ALONE),
        Appearance(footage, people, onlookers[1], 2, None, ALONE),
    ]
    *_, moves = described(footage, appearances, motion.Motion(footage, people, people), ALONE)
    crops = [crop for one in onlookers for batch in one.crops for look in batch for crop in look]
    return crops, moves[:, : motion.HISTOGRAMS]
