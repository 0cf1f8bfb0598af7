"""Writes a prediction's files in one pass, holding two keyframes and one frame at a time."""

import json
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, BinaryIO, TextIO

import av
import numpy as np
import polars as pl
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from formats.annotations import BOX
from formats.ava import write_detections
from movies.video.pictures import BT709
from movies.video.proxies import MILLISECOND, MP4_OPTIONS
from training.actions.footage import Footage
from training.actions.recipe import ActionClass
from training.prediction.moments import Moment
from training.prediction.names import DETECTIONS, TUBES, VIDEO
from training.prediction.overlay import Follower, Painter

Tube = dict[str, Any]

SHORT_SIDE = 720

# With no B-frames, frames of uneven length keep their times.
X264 = {"preset": "veryfast", "crf": "23", "x264-params": "bframes=0:keyint=100"}

Shown = tuple[np.ndarray, int, int]  # (H, W, 3) RGB, on screen from one millisecond until another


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
) -> Summary:
    """The video is blank for half an interval around each of the rising times `withheld_ms`."""
    with (
        (folder / DETECTIONS).open("wb") as detections,
        (folder / TUBES).open("w", encoding="utf-8") as tubes,
    ):
        tables = _Tables(footage.name, classes, threshold, detections, tubes)
        written = map(tables.add, moments)
        if with_video:
            painter = Painter(classes, threshold)
            follower = Follower(written, footage.interval_ms)
            encode(folder / VIDEO, _pictures(footage, follower, painter, withheld_ms))
            if painter.unwritable:
                tables.summary.notes.append(
                    f"No font here can write “{painter.unwritable[0].name}”, so the video shows "
                    "such labels by id. Install a font for that script, such as Noto, and predict again."
                )
        deque(written, maxlen=0)
        return tables.finish()


def _pictures(
    footage: Footage, follower: Follower, painter: Painter, withheld_ms: Sequence[int]
) -> Iterator[Shown]:
    margin_ms = footage.interval_ms // 2
    for frame in footage.source.frames(footage.start_ms, footage.end_ms, SHORT_SIDE):
        start_ms, end_ms = max(frame.time_ms, footage.start_ms), min(frame.end_ms, footage.end_ms)
        picture = np.array(frame.rgb())
        if bisect_left(withheld_ms, start_ms - margin_ms) < bisect_left(withheld_ms, end_ms + margin_ms):
            painter.notice(picture, "Flagged or excluded")
        else:
            painter.paint(picture, follower.at(start_ms))
        yield picture, start_ms - footage.start_ms, end_ms - footage.start_ms


class _Tables:
    def __init__(
        self, name: str, classes: Sequence[ActionClass], threshold: float, detections: BinaryIO, tubes: TextIO
    ) -> None:
        self.summary = Summary()
        self._name, self._ids = name, [entry.id for entry in classes]
        self._detections, self._tube_file = detections, tubes
        self._tubes = Tubes(classes, threshold)
        self._totals: dict[int, dict[str, Any]] = {}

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


def encode(path: Path, pictures: Iterable[Shown]) -> None:
    """As an H.264 MP4 that browsers play and seek in."""
    remaining = iter(pictures)
    first = next(remaining)
    height, width = (side + side % 2 for side in first[0].shape[:2])
    options = {**MP4_OPTIONS, "movflags": "+faststart"}
    with av.open(str(path.absolute()), "w", "mp4", container_options=options) as output:
        stream = output.add_stream("libx264", Fraction(25), X264)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.time_base = width, height, MILLISECOND
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        encoder.color_range = 1
        converter, durations = VideoReformatter(), dict[int | None, int]()

        def write(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = durations.pop(packet.pts)
                output.mux(packet)

        for picture, start_ms, end_ms in chain([first], remaining):
            frame = converter.reformat(
                av.VideoFrame.from_numpy_buffer(picture, "rgb24"),
                width,
                height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.time_base = start_ms, MILLISECOND
            durations[start_ms] = end_ms - start_ms
            write(frame)
        write(None)
