"""Relates the boxes on neighbouring keyframes by their places and sizes alone, without the pictures.

Rows are corners and a score. Distances are in body lengths, so that one rule serves near and far.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.boxes import area, iou_matrix

Rows = NDArray[np.float64]
NOBODY = np.empty((0, 5))
REACH = 2  # keyframes either side

# Limits on a move sideways, a move up or down, and the log of a change in size.
WALK = np.array([1.1, 0.25, 0.25])  # in a second
SWERVE = np.array([0.35, 0.175, 0.26])  # off a straight line
# Keyframes further apart say too little about each other.
LONGEST_INTERVAL_MS = 2000
# Of a crowd's candidates, best first. Matching takes memory by the cube of this.
MOST_MATCHED = 60


@dataclass(frozen=True)
class Scene:
    """The rows on some of a movie's keyframes, by time. `cuts` are the times that follow a shot cut."""

    rows: Mapping[int, Rows]
    cuts: Collection[int]
    interval_ms: int
    aspect: float

    def beside(self, time_ms: int, direction: int) -> list[Rows]:
        """The keyframes before (-1) or after (1), nearest first, as far as they are known and in one shot."""
        found = []
        for _ in range(REACH):
            earlier, time_ms = time_ms, time_ms + direction * self.interval_ms
            if time_ms not in self.rows or max(earlier, time_ms) in self.cuts:
                break
            found.append(self.rows[time_ms])
        return found

    def walk(self, first: Rows, second: Rows, keyframes: int) -> Rows:
        """For each pair, under 1 if one person could have got from the first box to the second."""
        seconds = keyframes * max(self.interval_ms, 500) / 1000
        return self.distance(first[:, None], second[None], WALK * seconds)

    def distance(self, first: Rows, second: Rows, limits: NDArray[np.float64]) -> Rows:
        """As a share of the limits. The two arrays broadcast."""
        (x1, y1, length1), (x2, y2, length2) = self._places(first), self._places(second)
        length = np.sqrt(length1 * length2)
        moves = (x2 - x1) / length, (y2 - y1) / length, np.log(length2 / length1)
        return np.sqrt(sum((move / limit) ** 2 for move, limit in zip(moves, limits, strict=True)))

    def _places(self, rows: Rows) -> tuple[Rows, Rows, Rows]:
        x1, y1, x2, y2 = np.moveaxis(rows[..., :4], -1, 0)
        length = np.maximum(np.maximum((x2 - x1) * self.aspect, y2 - y1), 1e-3)
        return (x1 + x2) / 2 * self.aspect, (y1 + y2) / 2, length


def cheapest(costs: Rows, allowed: NDArray[np.bool_]) -> Iterator[tuple[int, ...]]:
    """Places in `costs`, cheapest first, of which no two share an index on any axis."""
    taken: set[tuple[int, int]] = set()
    for place in np.argwhere(allowed)[np.argsort(costs[allowed], kind="stable")].tolist():
        if taken.isdisjoint(enumerate(place)):
            taken.update(enumerate(place))
            yield tuple(place)


def covered(box: Rows, others: Rows) -> float:
    """The greatest share of the box that lies in one of the others."""
    [iou] = iou_matrix(box[:4], others[:, :4])
    return float((iou / (1 + iou) * (area(box) + area(others))).max(initial=0) / max(area(box), 1e-9))
