"""MOTChallenge tracks: `frame,id,left,top,width,height,flag,…` in pixels, with frames from 1."""

import configparser
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from formats.annotations import BOX, Annotations
from formats.errors import BadInput
from formats.sampling import MovieShape, Sampling, frame_on_screen, sampled
from formats.table import Column, read_table, refuse
from formats.text import read_text

PEDESTRIAN = 1
COLUMNS = [
    Column("frame", "integer", ("frame_id", "frame_number")),
    Column("id", "integer", ("track_id", "person_id")),
    Column("left", "number", ("bb_left",)),
    Column("top", "number", ("bb_top",)),
    Column("width", "number", ("bb_width", "w")),
    Column("height", "number", ("bb_height", "h")),
    Column("flag", "number", ("conf", "confidence", "score"), required=False),
    Column("class", "number", ("class_id",), required=False),
    Column("visibility", "number", required=False),
    # With a tenth column, as in MOT15, the last three are a position in the world.
    Column("z", "number", required=False),
]


def read_mot(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """People's boxes and ids. A seqinfo.ini beside the file, or above its folder, gives the pixels' scale."""
    table = read_table(path, COLUMNS, positional=len(COLUMNS))
    refuse(path, table, pl.col("frame") < 1, "frames count from 1, but this is frame {frame}.")
    is_inverted = pl.min_horizontal("width", "height") < 0
    refuse(path, table, is_inverted, "a box cannot be {width} wide and {height} high.")
    is_ignored = (pl.col("flag") == 0) | (pl.col("z").is_null() & (pl.col("class") > PEDESTRIAN))
    people = table.filter(~is_ignored.fill_null(False))
    folder = path.absolute().parent
    sequence = folder.parent if folder.name in ("gt", "det") else folder
    name = sequence.name if path.stem in ("gt", "det") else path.stem
    width, height = _picture_size(sequence / "seqinfo.ini")
    rows = people.select(
        video_id=pl.repeat(video_id or name, pl.len()),
        frame=pl.col("frame") - 1,
        x1="left",
        y1="top",
        x2=pl.col("left") + pl.col("width"),
        y2=pl.col("top") + pl.col("height"),
        person_id=pl.when(pl.col("id") >= 0).then("id"),
        score=pl.when((pl.col("flag").abs() != 1).any()).then("flag"),
        width=pl.lit(width, pl.Float64),
        height=pl.lit(height, pl.Float64),
    )
    ignored = table.height - people.height
    notes = [f"Left out {ignored:,} rows flagged 0 or of a class other than pedestrian."] if ignored else []
    return sampled(path, rows, sampling, notes)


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
        boxes = batch.drop_nulls(BOX).select(
            frame=frame_on_screen(pl.col("time_ms"), shape.fps).cast(pl.Int64) + 1,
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
        rows = boxes.with_columns(flag=1, x=-1, y=-1, z=-1).slice(written.height)
        yield rows.write_csv(include_header=False, float_precision=2).encode()
