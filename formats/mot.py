"""MOTChallenge tracks: `frame,id,left,top,width,height,flag,…` in pixels, with frames from 1."""

import configparser
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats.annotations import BOX, Annotations
from formats.box_columns import MOT_ORDER
from formats.box_table import Surroundings, read_box_table
from formats.keyframe_boxes import MovieShape, Sampling
from formats.text import read_text

PEDESTRIAN = 1
CLASS_NAMES = "labels.txt"  # as CVAT writes them, beside gt.txt


def read_mot(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """People's boxes and ids. A seqinfo.ini beside the file, or above its folder, gives the pixels' scale."""
    folder = path.absolute().parent
    sequence = folder.parent if folder.name in ("gt", "det") else folder
    name = sequence.name if path.stem in ("gt", "det") else path.stem
    classes = []
    if names_classes(folder / CLASS_NAMES) and path.name == "gt.txt":
        classes = read_text(folder / CLASS_NAMES, max_megabytes=1).strip().split("\n")
    width, height = _picture_size(sequence / "seqinfo.ini")
    known = Surroundings(video_id or name, width, height, [line.strip() for line in classes])
    return read_box_table(path, sampling, MOT_ORDER, known)


def names_classes(path: Path) -> bool:
    return path.name == CLASS_NAMES and path.is_file() and path.with_name("gt.txt").is_file()


def _picture_size(path: Path) -> tuple[float, float] | tuple[None, None]:
    if not path.is_file():
        return None, None
    text, settings = read_text(path, max_megabytes=1), configparser.ConfigParser(interpolation=None)
    try:
        settings.read_string(text)
        return settings.getfloat("Sequence", "imWidth"), settings.getfloat("Sequence", "imHeight")
    except (configparser.Error, ValueError):
        raise BadInput(f"{path.name} needs a [Sequence] section with imWidth and imHeight.") from None


def write_mot(batches: Iterable[pl.DataFrame], shape: MovieShape) -> Iterator[bytes]:
    """One movie's people on its keyframes, a row for each box. Batches come in order of time."""
    left, right = ((pl.col(name) * shape.width).round(2) for name in ("x1", "x2"))
    top, bottom = ((pl.col(name) * shape.height).round(2) for name in ("y1", "y2"))
    last_frame = None
    for batch in batches:
        people = batch.drop_nulls(BOX)
        boxes = people.select(
            frame=pl.Series(shape.frame_at(people["time_ms"].to_numpy())).cast(pl.Int64).clip(0) + 1,
            id=pl.col("person_id").cast(pl.Int64).fill_null(-1),
            left=left,
            top=top,
            width=right - left,
            height=bottom - top,
        )
        # A person's labels may straddle two batches.
        written = boxes.clear() if last_frame is None else last_frame
        boxes = pl.concat([written, boxes]).unique(maintain_order=True)
        last_frame = boxes.filter(pl.col("frame") == pl.col("frame").last())
        rows = boxes.with_columns(flag=1, kind=PEDESTRIAN, visibility=1).slice(written.height)
        yield rows.write_csv(include_header=False, float_precision=2).encode()
