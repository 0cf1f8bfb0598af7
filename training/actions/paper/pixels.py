"""Decodes a clip's pictures and computes its flow. Helper processes run this, so it imports no torch."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from training.actions.footage import Footage

PICTURE, FLOW = "picture", "flow"
# Of the picture's height in one frame: the 20 pixels at which Kinetics' flow was cut off, at full size.
FASTEST = 20 / 320
STILL = 128


@dataclass(frozen=True)
class Form:
    """Everything but the footage and the time that a picture or its flow depends on."""

    width: int
    height: int
    step_ms: int  # the flow at a time leads to the frame this much later
    mirrored: bool = False
    packed: bool = False  # flow that is kept for later epochs is compressed, without loss

    def pack(self, flow: np.ndarray) -> np.ndarray:
        return np.frombuffer(zlib.compress(flow.data, 1), np.uint8) if self.packed else flow

    def unpack(self, flow: np.ndarray) -> np.ndarray | int:
        """(H, W, 2) uint8, or one value for all of it."""
        if not flow.size:
            return STILL
        if self.packed:
            inflated = zlib.decompress(flow.data, bufsize=self.height * self.width * 2)
            return np.frombuffer(inflated, np.uint8).reshape(self.height, self.width, 2)
        return flow


def times_shown(form: Form, pictures_ms: Collection[int], flows_ms: Collection[int]) -> list[int]:
    return sorted({*pictures_ms, *flows_ms, *(time + form.step_ms for time in flows_ms)})


def pixels_at(
    footage: Footage, form: Form, pictures_ms: Collection[int], flows_ms: Collection[int]
) -> Iterator[tuple[str, int, np.ndarray]]:
    """The kind, time and array of each. Where the frame stays on screen, the flow is an empty array."""
    times, size = times_shown(form, pictures_ms, flows_ms), (form.width, form.height)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    shown, none = None, np.empty(0, np.uint8)
    starts: dict[int, np.ndarray] = {}  # the first grey picture of each flow that awaits its second
    for time, frame in zip(times, footage.frames_at(times, max(size)), strict=True):
        if frame is not shown:
            shown, picture = frame, cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
            facing = cv2.flip(picture, 1) if form.mirrored else picture
            grey = cv2.cvtColor(facing, cv2.COLOR_RGB2GRAY)
        if time in pictures_ms:
            yield PICTURE, time, picture
        if (before := starts.pop(time - form.step_ms, None)) is not None:
            yield (
                FLOW,
                time - form.step_ms,
                none if before is grey else form.pack(_flow(search, before, grey)),
            )
        if time in flows_ms:
            starts[time] = grey


def _flow(search: cv2.DISOpticalFlow, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(H, W, 2) uint8: motion to the right and down, from -`FASTEST` at 0 to `FASTEST` at 255."""
    flow = search.calc(before, after, None)  # type: ignore[call-overload]
    flow *= 127.5 / (FASTEST * len(before))
    flow += STILL
    return flow.clip(0, 255, out=flow).astype(np.uint8)
