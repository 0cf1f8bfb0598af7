"""Ranks who someone might be, among people last seen some time ago. It needs no network, and no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from linking import colour
from linking.crops import cut_crops

# How far someone is expected to be from where they were last seen, as a share of the picture: at once, and
# at the most. People who leave often come back by the same door, so place never stops counting.
NEAREST, FURTHEST = 0.1, 0.5
DRIFT_PER_SECOND = 0.05


@dataclass(frozen=True)
class Sighting:
    time_ms: int
    box: Sequence[float]
    colours: NDArray[np.float64] | None  # from `colours_of`, if there is a still


def colours_of(still: NDArray[np.uint8], box: Sequence[float]) -> NDArray[np.float64]:
    return colour.histograms(cut_crops(still, np.array([box], np.float64).clip(0, 1)))


def likeness(one: Sighting, other: Sighting) -> float:
    """Log odds, up to a constant, that two sightings are of one person: by time, place and colours."""
    seconds = abs(one.time_ms - other.time_ms) / 1000
    shift = (np.subtract(one.box, other.box).reshape(2, 2)).mean(axis=0)
    spread = min(NEAREST + DRIFT_PER_SECOND * seconds, FURTHEST)
    score = -np.log1p(seconds) - np.log1p(shift @ shift / spread**2) * 2
    if one.colours is not None and other.colours is not None:
        score += colour.log_odds(one.colours, other.colours)[0, 0]
    return float(score)
