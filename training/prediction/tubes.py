"""Joins a stream of keyframes into tubes: one person doing one action on consecutive keyframes."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from training.actions.recipe import ActionClass
from training.prediction.moments import Moment

Tube = dict[str, Any]


class Tubes:
    """Holds only the tubes that are still going."""

    def __init__(self, classes: Sequence[ActionClass], threshold: float) -> None:
        self._classes, self._threshold = classes, threshold
        self._open: dict[tuple[int, int], list[list[float]]] = {}

    def add(self, moment: Moment) -> Iterator[Tube]:
        """Gives the tubes that ended before this keyframe."""
        going_on = {}
        for row, column in np.argwhere(moment.scores >= self._threshold).tolist():
            key = moment.people[row], column
            corners = [round(side, 3) for side in moment.boxes[row].tolist()]
            going_on[key] = self._open.pop(key, [])
            going_on[key].append([moment.time_ms / 1000, *corners, round(moment.scores.item(row, column), 4)])
        ended, self._open = self.unfinished(), going_on
        return ended

    def unfinished(self) -> Iterator[Tube]:
        return (self._tube(person, column, boxes) for (person, column), boxes in self._open.items())

    def _tube(self, person: int, column: int, boxes: list[list[float]]) -> Tube:
        return {
            "person_id": person,
            "action_id": self._classes[column].id,
            "action": self._classes[column].name,
            "start": boxes[0][0],
            "end": boxes[-1][0],
            "score": round(fmean(box[-1] for box in boxes), 4),
            "boxes": boxes,
        }
