"""Writes a prediction's files in one pass, holding two keyframes and one frame at a time."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, BinaryIO, TextIO

import numpy as np
import polars as pl

from formats.annotations import BOX
from formats.ava import INDIVIDUALS_HEADER, write_detections, write_individuals_detections
from movies.overlay.encoder import encode
from movies.overlay.painter import painted
from training.actions.footage import Footage
from training.actions.recipe import ActionClass
from training.prediction.moments import Moment
from training.prediction.names import DETECTIONS, TUBES, VIDEO
from training.prediction.overlay import Captions

Tube = dict[str, Any]

SHORT_SIDE = 720


class Tubes:
    """A tube is one person doing one action on consecutive keyframes. It holds only those still going."""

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


@dataclass
class Summary:
    keyframes: int = 0
    boxes: int = 0
    # For each class that has a tube: its id and name, how many tubes, their boxes, and the best tube.
    classes: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_prediction(
    folder: Path,
    footage: Footage,
    classes: Sequence[ActionClass],
    moments: Iterable[Moment],
    threshold: float,
    with_video: bool = True,
    withheld_ms: Sequence[int] = (),
    names: Sequence[str] = (),
) -> Summary:
    """The video is blank for half an interval around each of the rising times `withheld_ms`."""
    with (
        (folder / DETECTIONS).open("wb") as detections,
        (folder / TUBES).open("w", encoding="utf-8") as tubes,
    ):
        tables = _Tables(footage.name, classes, threshold, detections, tubes, len(names) > 1)
        written = map(tables.add, moments)
        if with_video:
            captions, span_ms = Captions(classes, threshold, names), (footage.start_ms, footage.end_ms)
            frames, casts = footage.source.frames(*span_ms, SHORT_SIDE), map(captions.cast, written)
            encode(folder / VIDEO, painted(frames, span_ms, footage.interval_ms, casts, withheld_ms))
            if captions.unwritable:
                tables.summary.notes.append(
                    f"No font here can write “{captions.unwritable[0].name}”, so the video shows "
                    "such labels by id. Install a font for that script, such as Noto, and predict again."
                )
        deque(written, maxlen=0)
        return tables.finish()


class _Tables:
    def __init__(
        self,
        name: str,
        classes: Sequence[ActionClass],
        threshold: float,
        detections: BinaryIO,
        tubes: TextIO,
        by_individual: bool,
    ) -> None:
        self.summary = Summary()
        self._name, self._ids = name, [entry.id for entry in classes]
        self._detections, self._tube_file = detections, tubes
        self._tubes = Tubes(classes, threshold)
        self._totals: dict[int, dict[str, Any]] = {}
        self._by_individual = by_individual
        if by_individual:
            detections.write(INDIVIDUALS_HEADER)

    def add(self, moment: Moment) -> Moment:
        self.summary.keyframes += 1
        self.summary.boxes += len(moment.people)
        if moment.people:
            rows = pl.DataFrame(np.repeat(moment.boxes, len(self._ids), 0), BOX, orient="row").with_columns(
                video_id=pl.lit(self._name),
                time_ms=moment.time_ms,
                action_id=np.tile(self._ids, len(moment.people)),
                score=moment.scores.astype(np.float32).ravel(),
            )
            if self._by_individual:
                rows = rows.with_columns(person_id=np.repeat(moment.people, len(self._ids)))
                self._detections.write(write_individuals_detections(rows))
            else:
                self._detections.writelines(write_detections([rows]))
        self._write(self._tubes.add(moment))
        return moment

    def finish(self) -> Summary:
        self._write(self._tubes.unfinished())
        self.summary.classes = sorted(self._totals.values(), key=lambda total: -total["boxes"])
        return self.summary

    def _write(self, tubes: Iterable[Tube]) -> None:
        for tube in tubes:
            self._tube_file.write(json.dumps({"video_id": self._name, **tube}, ensure_ascii=False) + "\n")
            blank = {
                "id": tube["action_id"],
                "name": tube["action"],
                "tubes": 0,
                "boxes": 0,
                "best_score": -1,
            }
            total = self._totals.setdefault(tube["action_id"], blank)
            total["tubes"] += 1
            total["boxes"] += len(tube["boxes"])
            if tube["score"] > total["best_score"]:
                total |= {"best_score": tube["score"], "best_start": tube["start"]}
