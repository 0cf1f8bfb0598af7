"""Shows the backbone square crops that follow each person."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from training.actions.crew import Crew
from training.actions.footage import Footage
from training.actions.frozen.layout import APPEARANCE
from training.actions.frozen.looks import Look

if TYPE_CHECKING:
    from training.actions.frozen.backbone import Backbone

SHORT_SIDE = 720
CONTEXT = 1.2  # a crop's side, over the longer side of its box
FRAMES_AT_ONCE = 32


class Crop(NamedTuple):
    pixels: np.ndarray
    box: np.ndarray  # within them, in 0..1


class Appearance:
    """Says which crops it wants, and describes them in batches as they come.

    A video model with a clip length of its own gets that many frames instead of `frames`.
    """

    def __init__(
        self,
        footage: Footage,
        looks: Sequence[Look],
        backbone: "Backbone",
        frames: int,
        side: int | None,
        crew: Crew,
    ) -> None:
        self._backbone, self._frames, self._crew = backbone, backbone.clip_frames or frames, crew
        self.side = min(side or backbone.size, backbone.size)
        self.wanted: list[tuple[int, int, np.ndarray]] = []  # a time, the index of a look, and its box
        for index, look in enumerate(looks):
            times = look.times(self._frames)
            boxes = look.boxes(footage, times)
            self.wanted += [(time, index, box) for time, box in zip(times, boxes, strict=True)]
        self._begun: dict[int, list[Crop]] = defaultdict(list)
        self._batch: dict[int, list[Crop]] = {}
        self._rows = np.empty((len(looks), APPEARANCE), np.float32)

    def add(self, look: int, crop: Crop) -> None:
        self._begun[look].append(crop)
        if len(self._begun[look]) == self._frames:
            self._batch[look] = self._begun.pop(look)
            if len(self._batch) >= FRAMES_AT_ONCE // self._frames:
                self._describe_batch()

    def rows(self) -> np.ndarray:
        """(looks, APPEARANCE), once every crop has been added."""
        if self._batch:
            self._describe_batch()
        return self._rows

    def _describe_batch(self) -> None:
        batch, self._batch = self._batch, {}
        pixels = np.array([[crop.pixels for crop in crops] for crops in batch.values()])
        boxes = np.array([[crop.box for crop in crops] for crops in batch.values()])
        self._rows[list(batch)] = self._crew.in_turn(partial(self._backbone.describe, pixels, boxes))


def crop(picture: np.ndarray, box: np.ndarray, size: int) -> Crop:
    """Moved, and if need be squeezed, to lie within the picture: backbones have never seen padding."""
    whole = np.array(picture.shape[1::-1])
    corners = box.reshape(2, 2) * whole
    sides = np.clip(CONTEXT * (corners[1] - corners[0]).max(), 2, whole).astype(int)
    left, top = np.clip(corners.mean(0) - sides / 2, 0, whole - sides).astype(int)
    pixels = _resized(picture[top : top + sides[1], left : left + sides[0]], size)
    return Crop(pixels, ((corners - (left, top)) / sides).ravel().astype(np.float32))


def _resized(pixels: np.ndarray, size: int) -> np.ndarray:
    """Averaging is slow except by halves. Up to a half, blending neighbours comes to much the same."""
    if min(pixels.shape[:2]) <= size:
        return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_CUBIC)
    if max(pixels.shape[:2]) <= 2 * size:
        return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(_resized(pixels, 2 * size), (size, size), interpolation=cv2.INTER_AREA)
