"""J-HMDB's and UCF101-24's boxes, in the forms in which they circulate. All are in pixels, a box a frame."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.errors import BadInput
from formats.annotations import BOX, Annotations
from formats.box_table import from_first_frame, with_sole_actors
from formats.keyframe_boxes import MAX_BOXES, Sampling, gathered, sampled, too_many_boxes
from formats.safe_pickle import load_plain_pickle
from formats.text import bad_line, read_text, shown

MAX_TUBES = 200_000
UCF_SIZE = (320, 240)
FOLDER_ROWS = pl.Schema(
    {
        "video_id": pl.String,
        "frame": pl.Int64,
        "label": pl.String,
        **dict.fromkeys(BOX, pl.Float64),
        "person_id": pl.Int64,
        "line": pl.Int64,
    }
)


class Tube(NamedTuple):
    video: str
    label: str
    size: tuple[float | None, float | None]
    boxes: NDArray[np.float64]  # rows of the frame from 1, x1, y1, x2, y2


def read_frame_folder(path: Path, sampling: Sampling) -> Annotations:
    """YOWO's layout: CLASS/VIDEO/00001.txt, whose lines are `class x1 y1 x2 y2`."""
    table = gathered(path, _folder_rows(path), FOLDER_ROWS)
    if table.is_empty():
        raise BadInput(f"{path.name} is a folder, but holds no boxes in files such as CLASS/VIDEO/00001.txt.")
    rows, notes = from_first_frame(path, table, sampling.meanings)
    return replace(sampled(path, with_sole_actors(rows), sampling, notes), actors_only=True)


def _folder_rows(path: Path) -> Iterator[tuple]:
    for file in sorted(path.glob("*/*/*.txt")):
        if not (file.stem.isascii() and file.stem.isdigit() and len(file.stem) < 10):
            continue
        for number, line in enumerate(read_text(file, max_megabytes=1).split("\n"), 1):
            if not line.strip():
                continue
            try:
                _, x1, y1, x2, y2 = map(float, line.split())
            except ValueError:
                cause = f"in {file.parent.name}, expected a class and x1 y1 x2 y2, not {shown(line)}."
                raise bad_line(file, number, cause) from None
            yield file.parent.name, int(file.stem), file.parents[1].name, x1, y1, x2, y2, None, number


def read_tube_pickle(path: Path, sampling: Sampling) -> Annotations:
    """JHMDB-GT.pkl and UCF101v2-GT.pkl, as ACT, MOC and MMAction2 use them, or UCF101-24's pyannot.pkl."""
    data = load_plain_pickle(path)
    try:
        tubes = _listed_tubes(data) if "gttubes" in data else _corrected_tubes(data.get("db", data))
        rows = _rows(path, tubes)
    except BadInput:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise BadInput(
            f"{path.name} is not laid out as dense proposals are, nor as JHMDB-GT.pkl or pyannot.pkl."
        ) from None
    return replace(sampled(path, rows, sampling), actors_only=True)


def _listed_tubes(data: dict[str, Any]) -> Iterator[Tube]:
    for video, classes in data["gttubes"].items():
        height, width = map(float, data["resolution"][video])
        for label, tubes in classes.items():
            for boxes in tubes:
                yield Tube(video, data["labels"][label], (width, height), _matrix(boxes, 5))


def _corrected_tubes(data: dict[str, Any]) -> Iterator[Tube]:
    for video, entry in data.items():
        label, _ = video.split("/")
        for tube in entry["annotations"]:
            left, top, width, height = _matrix(tube["boxes"], 4).T
            frames = int(tube["sf"]) + 1 + np.arange(len(left))
            boxes = np.column_stack([frames, left, top, left + width, top + height])
            yield Tube(video, label, UCF_SIZE, boxes)


def _matrix(array: NDArray, columns: int) -> NDArray[np.float64]:
    if array.ndim != 2 or array.shape[1] < columns:
        raise ValueError("shape")
    # One row past the limit is enough to be refused, and bytes grow eightfold here.
    return array[: MAX_BOXES + 1, :columns].astype(np.float64)


def _rows(path: Path, tubes: Iterator[Tube]) -> pl.DataFrame:
    about: list[tuple] = []
    boxes, total = [np.empty((0, 5))], 0
    for tube in tubes:
        total += len(tube.boxes)
        if total > MAX_BOXES or len(about) == MAX_TUBES:
            raise too_many_boxes(path)
        name, label = (text[:500].encode().decode() for text in (tube.video, tube.label))
        about.append((name.rpartition("/")[2], label, *tube.size))
        boxes.append(tube.boxes)
    schema = {"video_id": pl.String, "label": pl.String, "width": pl.Float64, "height": pl.Float64}
    table = pl.DataFrame(about, schema, orient="row").with_columns(
        person_id=pl.int_range(pl.len()).over("video_id")
    )
    owners = np.repeat(np.arange(len(about)), [len(part) for part in boxes[1:]])
    rows = table[owners].hstack(pl.DataFrame(np.concatenate(boxes), ["frame", *BOX], orient="row"))
    return rows.with_columns(pl.col("frame") - 1)
