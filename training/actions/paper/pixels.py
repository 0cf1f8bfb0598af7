"""Decodes a clip's pictures and computes its flow. Helper processes run this, so it imports no torch."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from training.actions.footage import Footage

PICTURE, FLOW = "picture", "flow"
# Of the picture's height in one frame: the 20 pixels at which Kinetics' flow was cut off, at full size.
FASTEST = 20 / 320
STILL = 128
# By flow_quality: the pixels between patches, the steps of each one's search, and the rounds of refinement.
SEARCHES = {"quick": (6, 8, 0), "fine": (3, 25, 5)}


@dataclass(frozen=True)
class Form:
    """Everything but the footage and the time that a picture or its flow depends on."""

    width: int
    height: int
    step_ms: int  # the flow at a time leads to the frame this much later
    flow_quality: str
    mirrored: bool = False


def times_shown(form: Form, pictures_ms: Collection[int], flows_ms: Collection[int]) -> list[int]:
    return sorted({*pictures_ms, *flows_ms, *(time + form.step_ms for time in flows_ms)})


def pixels_at(
    footage: Footage, form: Form, pictures_ms: Collection[int], flows_ms: Collection[int]
) -> Iterator[tuple[str, int, np.ndarray]]:
    """The kind, time and array of each. Flow is at half size, or empty where the frame stays on screen."""
    times, search = times_shown(form, pictures_ms, flows_ms), _search(form.flow_quality)
    shown, none = None, np.empty(0, np.uint8)
    starts: dict[int, np.ndarray] = {}  # the first grey picture of each flow that awaits its second
    for time, frame in zip(times, footage.decoded_at(times, None), strict=True):
        if frame is not shown:
            shown, picture = frame, none
            grey = replace(frame, size=(form.width // 2, form.height // 2)).grey()
            grey = cv2.flip(grey, 1) if form.mirrored else grey
        if time in pictures_ms:
            picture = picture if picture.size else replace(frame, size=(form.width, form.height)).quick_rgb()
            yield PICTURE, time, picture
        if (before := starts.pop(time - form.step_ms, None)) is not None:
            yield FLOW, time - form.step_ms, none if before is grey else _flow(search, before, grey)
        if time in flows_ms:
            starts[time] = grey


def _search(quality: str) -> cv2.DISOpticalFlow:
    stride, steps, refinements = SEARCHES[quality]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)  # the preset would halve the pictures, as has been done already
    search.setPatchStride(stride)
    search.setGradientDescentIterations(steps)
    search.setVariationalRefinementIterations(refinements)
    return search


def _flow(search: cv2.DISOpticalFlow, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(H, W, 2) uint8: motion to the right and down, from -`FASTEST` at 0 to `FASTEST` at 255."""
    flow = search.calc(before, after, None)  # type: ignore[call-overload]
    flow *= 127.5 / (FASTEST * len(before))
    flow += STILL
    return flow.clip(0, 255, out=flow).astype(np.uint8)
