"""Shows the backbone square crops that follow each person."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import cv2
import numpy as np

from training.actions.crew import ALONE, Crew
from training.actions.footage import Footage
from training.actions.frozen.layout import APPEARANCE
from training.actions.frozen.looks import Look

if TYPE_CHECKING:
    from training.actions.frozen.backbone import Backbone

SHORT_SIDE = 720
CONTEXT = 1.2  # a crop's side, over the longer side of its box
FRAMES_AT_ONCE = 32
PIECES_AHEAD = 2  # crops are large, and quicker to cut than to describe

Crop = tuple[np.ndarray, np.ndarray]  # pixels, and the box within them in 0..1


def appearance_of(
    footage: Footage,
    looks: Sequence[Look],
    backbone: "Backbone",
    frames: int,
    side: int | None = None,
    crew: Crew = ALONE,
) -> np.ndarray:
    """(looks, APPEARANCE). A video model with a clip length of its own gets that many frames instead."""
    frames = backbone.clip_frames or frames
    described = np.empty((len(looks), APPEARANCE), np.float32)
    cropped = _cropped(footage, looks, frames, min(side or backbone.size, backbone.size), crew)
    while batch := dict(islice(cropped, max(1, FRAMES_AT_ONCE // frames))):
        pixels, boxes = (np.array([[crop[i] for crop in crops] for crops in batch.values()]) for i in (0, 1))
        described[list(batch)] = crew.in_turn(partial(backbone.describe, pixels, boxes))
    return described


def _cropped(
    footage: Footage, looks: Sequence[Look], frames: int, size: int, crew: Crew
) -> Iterator[tuple[int, list[Crop]]]:
    """Each look's index and crops as soon as they are complete."""
    wanted = defaultdict(list)
    for index, look in enumerate(looks):
        times = look.times(frames)
        for time, box in zip(times, look.boxes(footage, times), strict=True):
            wanted[time].append((index, box))
    crops = defaultdict(list)
    for index, crop in crew.read_in_pieces(_crops, footage, wanted, size, ahead=PIECES_AHEAD):
        crops[index].append(crop)
        if len(crops[index]) == frames:
            yield index, crops.pop(index)


def _crops(
    footage: Footage, wanted: Mapping[int, list[tuple[int, np.ndarray]]], size: int
) -> Iterator[tuple[int, Crop]]:
    times = sorted(wanted)
    for time, picture in zip(times, footage.frames_at(times, SHORT_SIDE), strict=True):
        for index, box in wanted[time]:
            yield index, _crop(picture, box, size)


def _crop(picture: np.ndarray, box: np.ndarray, size: int) -> Crop:
    """Moved, and if need be squeezed, to lie within the picture: backbones have never seen padding."""
    whole = np.array(picture.shape[1::-1])
    corners = box.reshape(2, 2) * whole
    sides = np.clip(CONTEXT * (corners[1] - corners[0]).max(), 2, whole).astype(int)
    left, top = np.clip(corners.mean(0) - sides / 2, 0, whole - sides).astype(int)
    smoothing = cv2.INTER_AREA if sides.min() > size else cv2.INTER_CUBIC
    pixels = cv2.resize(
        picture[top : top + sides[1], left : left + sides[0]], (size, size), None, 0, 0, smoothing
    )
    return pixels, ((corners - (left, top)) / sides).ravel().astype(np.float32)
