"""Turns a decoded frame into what a viewer sees: upright, with square pixels, in ordinary colours."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

Size = tuple[int, int]  # width, height

BT709, BT601 = 1, 6  # colour matrices, as H.273 numbers them
_BT601_OR_UNTAGGED = {2, 5, 6}
_PLANAR_BYTES = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p"}
_FULL_QUALITY = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT

PQ, HLG = 16, 18  # transfer characteristics, as H.273 numbers them

_WHITE_NITS = 203  # where HDR video puts a white sheet of paper
_PEAK_NITS = 2000
_KNEE = 0.5  # below this share of white, light is shown as it is
_LEVELS = np.linspace(0, 1, 1 << 16)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


@dataclass(frozen=True)
class Layout:
    """How a movie's frames are shown. The first frame decides, so that boxes mean the same throughout."""

    width: int
    height: int
    transposed: bool
    flipped_x: bool
    flipped_y: bool
    matrix: int  # the source's own where a browser knows it, as converting between matrices is slow

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Self:
        display = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(display), np.int32)[:5].tolist() if display else (1, 0, 0, 0, 1)
        size = max(1, round(frame.width * (pixel_aspect or 1))), frame.height
        matrix = BT601 if frame.colorspace in _BT601_OR_UNTAGGED else BT709
        if abs(b) > abs(a):
            return cls(size[1], size[0], True, c < 0, b < 0, matrix)
        return cls(*size, False, a < 0, d < 0, matrix)

    def fitted(self, short_side: int | None = None, long_side: int | None = None) -> Size:
        """The size with the same shape whose sides are no longer than these."""
        short, long = sorted((self.width, self.height))
        scale = min(1, (short_side or short) / short, (long_side or long) / long)
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))


class Renderer:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._turns = layout.transposed or layout.flipped_x or layout.flipped_y
        # Setting a scaler up costs more than using it, so each kind of output keeps its own.
        self._scalers: dict[tuple[Size, str], VideoReformatter] = defaultdict(VideoReformatter)
        self._from_rgb = VideoReformatter()

    def rgb(self, frame: av.VideoFrame, size: Size, how: Interpolation = _FULL_QUALITY) -> np.ndarray:
        """(H, W, 3) uint8."""
        if frame.color_trc in (HLG, PQ):
            signal = self._scaled(frame, size, "rgb48le", Interpolation.BILINEAR).to_ndarray()
            return self._upright(tone_map(signal, frame.color_trc))
        return self._upright(self._scaled(frame, size, "rgb24", how).to_ndarray())

    def grey(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        """(H, W) uint8, not tone-mapped, at a fraction of the cost of `rgb`."""
        return self._upright(self._scaled(frame, size, "gray", Interpolation.AREA).to_ndarray())

    def yuv(self, frame: av.VideoFrame, size: Size) -> av.VideoFrame:
        """Limited-range 4:2:0 in the layout's matrix, for an encoder. Both sides must be even."""
        colours: dict[str, Any] = {
            "dst_colorspace": Colorspace.ITU709 if self.layout.matrix == BT709 else Colorspace.ITU601,
            "dst_color_range": ColorRange.MPEG,
        }
        if frame.color_trc in (HLG, PQ):
            mapped = av.VideoFrame.from_numpy_buffer(self.rgb(frame, size), "rgb24")
            return self._from_rgb.reformat(mapped, format="yuv420p", threads=1, **colours)
        scaled = self._scaled(frame, size, "yuv420p", Interpolation.BILINEAR, **colours)
        if not self._turns:
            return scaled
        planes = [self._upright(_pixels(plane)).ravel() for plane in scaled.planes]
        return av.VideoFrame.from_ndarray(np.concatenate(planes).reshape(-1, size[0]), "yuv420p")

    def thumbnail(self, frame: av.VideoFrame, side: int) -> np.ndarray:
        """(side, side, 3) uint8 YUV, neither turned nor tone-mapped: enough to compare frames, and cheap."""
        if frame.format.name not in _PLANAR_BYTES:
            frame = self._scaled(frame, (side * 4, side * 4), "yuv420p", Interpolation.POINT)
        sampled = cv2.merge([cv2.resize(_pixels(plane), (side * 2, side * 2)) for plane in frame.planes])
        return cv2.resize(sampled, (side, side), interpolation=cv2.INTER_AREA)

    def _scaled(self, frame: av.VideoFrame, size: Size, form: str, how: Any, **colours: Any) -> av.VideoFrame:
        width, height = size[::-1] if self.layout.transposed else size
        scaler = self._scalers[size, form]
        return scaler.reformat(frame, width, height, form, interpolation=how, threads=1, **colours)

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        if self.layout.transposed:
            pixels = cv2.transpose(pixels)
        if self.layout.flipped_x:
            pixels = cv2.flip(pixels, 1)
        if self.layout.flipped_y:
            pixels = cv2.flip(pixels, 0)
        return np.ascontiguousarray(pixels)


def _pixels(plane: av.video.plane.VideoPlane) -> np.ndarray:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """HDR to sRGB, by two look-up tables and a matrix: (H, W, 3) uint16 in BT.2020 colours, to uint8."""
    light: np.ndarray = cv2.transform(_signal_to_light(transfer).take(signal), _BT2020_TO_BT709)
    return _light_to_srgb().take(light)


@cache
def _signal_to_light(transfer: int) -> np.ndarray:
    """BT.2100's curves. HLG is shown as on a 1,000-nit display, with its gamma applied to each channel."""
    if transfer == PQ:
        power = _LEVELS ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    else:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) ** 1.2
    return np.rint(np.minimum(nits / _PEAK_NITS, 1) * 0xFFFF).astype(np.uint16)


@cache
def _light_to_srgb() -> np.ndarray:
    light = _LEVELS * _PEAK_NITS / _WHITE_NITS
    excess = np.maximum(light - _KNEE, 0)
    shown = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    srgb = np.where(shown <= 0.0031308, 12.92 * shown, 1.055 * shown ** (1 / 2.4) - 0.055)
    return np.rint(srgb * 255).astype(np.uint8)
