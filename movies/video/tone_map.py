"""HDR (HLG or PQ, in BT.2020 colours) to ordinary sRGB, by two look-up tables and a matrix."""

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # transfer characteristics, as H.273 numbers them

_WHITE_NITS = 203  # where HDR video puts a white sheet of paper
_PEAK_NITS = 2000
_KNEE = 0.5  # below this share of white, light is shown as it is
_LEVELS = np.linspace(0, 1, 1 << 16)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """(H, W, 3) uint16 RGB as it was coded, to (H, W, 3) uint8 sRGB."""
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
