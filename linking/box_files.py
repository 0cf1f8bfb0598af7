"""Reads the boxes that `tercet track --boxes` is to link."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.boxes import MOST_BOXES
from core.errors import BadInput
from formats.annotations import BOX
from formats.ava import read_ava
from formats.table import refuse
from formats.text import shown
from formats.video_ids import MovieIndex
from linking.frame_picker import adjacent


@dataclass(frozen=True)
class GivenBoxes:
    video_id: str
    people: dict[int, NDArray[np.float64]]  # by time_ms, in order; (n, 5): x1, y1, x2, y2 and a score
    other_rows: int  # about other videos

    def notes(self, interval_ms: int) -> Iterator[str]:
        """What would otherwise go unnoticed."""
        if self.other_rows:
            yield f"Left out {self.other_rows:,} rows whose video_id is not {shown(self.video_id)}."
        if not self.people:
            yield "The file has no boxes."
        elif len(self.people) > 1 and not any(adjacent(*pair, interval_ms) for pair in pairwise(self.people)):
            yield f"No keyframes are {interval_ms / 1000:g} s apart, so none are linked. See --interval."


def read_boxes(path: Path, video: Path, duration_ms: int | None) -> GivenBoxes:
    """Rows that repeat a box, as AVA's do for each label, are one person. Given person ids are ignored."""
    rows = read_ava(path).rows
    video_id = _choose_video(path, rows["video_id"].unique(maintain_order=True).to_list(), video)
    other_rows = rows.filter(pl.col("video_id") != video_id).height
    rows = (
        rows.filter(pl.col("video_id") == video_id)
        .unique(["time_ms", *BOX], keep="first", maintain_order=True)
        .with_columns(pl.col("score").fill_null(1.0), seconds=pl.col("time_ms") / 1000)
    )
    crowded = pl.len().over("time_ms") > MOST_BOXES
    refuse(path, rows, crowded, f"the keyframe at {{seconds:g}} s has more than {MOST_BOXES} boxes.")
    if duration_ms:
        cause = (
            f"the timestamp {{seconds:g}} is past the end of the video, which lasts {duration_ms / 1000:g} s."
        )
        refuse(path, rows, pl.col("time_ms") >= duration_ms, cause)
    keyframes = rows.sort("time_ms", maintain_order=True).partition_by("time_ms")
    people = {boxes["time_ms"][0]: boxes.select(*BOX, "score").to_numpy() for boxes in keyframes}
    return GivenBoxes(video_id, people, other_rows)


def _choose_video(path: Path, video_ids: list[str], video: Path) -> str:
    """A file about a single video may call it anything."""
    if len(video_ids) == 1:
        return video_ids[0]
    if found := MovieIndex((given, "") for given in video_ids).find(video.name, video.suffix):
        return found
    if video_ids:
        raise BadInput(
            f"{path.name} has boxes for {len(video_ids)} videos, such as {shown(video_ids[0])}, "
            f"but none for {shown(video.stem)}. Name the video's file after its video_id."
        )
    return video.stem
