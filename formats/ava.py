"""AVA's CSV files: ground truth, detections, predicted boxes and excluded keyframes.

Writers take batches of `annotations.SCHEMA` and yield bytes, keeping the order of the rows.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from formats.annotations import BOX, KEYFRAME, MAX_SECONDS, SCHEMA, Annotations
from formats.labelmap import MAX_ID
from formats.layout import Layout
from formats.memory import SMALL_BYTES, check_detections, check_memory, count_lines
from formats.table import MAX_INTEGER, Column, read_table, refuse, table_batches

# Boxes may leave the picture, but not by more than its size.
COORDINATE_RANGE = (-1, 2)

VIDEO = Column("video_id", aliases=("video", "video_name", "movie", "youtube_id", "clip"))
TIMESTAMP = Column("timestamp", "number", ("middle_frame_timestamp", "time", "second", "seconds", "sec"))
CORNERS = [
    Column("x1", "number", ("xmin", "xtl", "left"), required=False),
    Column("y1", "number", ("ymin", "ytl", "top"), required=False),
    Column("x2", "number", ("xmax", "xbr", "right"), required=False),
    Column("y2", "number", ("ymax", "ybr", "bottom"), required=False),
]
ACTION = Column("action_id", "integer", ("action", "label_id", "label", "class_id", "class"), required=False)
PERSON = Column("person_id", "number", ("person", "entity_id", "track_id"), required=False, may_say_none=True)
SCORE = Column("score", "number", ("confidence", "conf"), required=False)
INDIVIDUALS_HEADER = b"video_id,timestamp,x1,y1,x2,y2,action_id,score,person_id\n"
TIME_MS = (pl.col("timestamp") * 1000).round().cast(pl.Int64).alias("time_ms")


def read_ava(path: Path, layout: Layout | None = None) -> Annotations:
    """Ground truth in AVA's or AVA-Kinetics' form, or boxes under a header as `tercet track` prints them.

    Nothing is clipped, dropped or merged. Column 8 is a person id unless it cannot be one.
    """
    check_memory([path])
    annotations = _read(path, layout)
    rows, person = annotations.rows, pl.col("person_id")
    is_inverted = (pl.col("x1") > pl.col("x2")) | (pl.col("y1") > pl.col("y2"))
    cause = "the box {x1}, {y1}, {x2}, {y2} ends before it starts. Give two corners, not a width and height."
    refuse(path, rows, is_inverted, cause)
    if _holds_scores(rows):
        rows = rows.with_columns(score=pl.coalesce("score", person), person_id=None)
        note = f"Column 8 of {path.name} holds no person ids, so its boxes are not linked."
        annotations = replace(annotations, notes=(note,))
    return replace(annotations, rows=_with_person_ids(path, rows))


def detection_batches(path: Path) -> Iterator[pl.DataFrame]:
    """Scored labels, or boxes whose action_id is null, a few megabytes at a time. A missing score is null."""
    for rows, _ in _batches(path, [SCORE, PERSON]):
        yield _with_person_ids(path, rows)


def check_scorable(path: Path) -> None:
    """Refuses a file of detections that is too long for this machine's memory."""
    if path.stat().st_size > SMALL_BYTES:
        next(detection_batches(path))  # more memory would not help a file that is faulty from its start
        check_detections(path.name, count_lines(path))


def read_exclusions(path: Path) -> pl.DataFrame:
    """The keyframes (video_id, time_ms) to leave out."""
    table = read_table(path, [VIDEO, TIMESTAMP], positional=2)
    return _timed(path, table).select(KEYFRAME).unique(maintain_order=True)


def _batches(
    path: Path, last_columns: list[Column], layout: Layout | None = None
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Checked rows with boxes, and the keyframes of rows without."""
    for table in table_batches(path, [VIDEO, TIMESTAMP, *CORNERS, ACTION, *last_columns], 8, layout):
        table = _timed(path, table).select(*SCHEMA, "line")
        is_empty = table.select(pl.all_horizontal(pl.col(*BOX, "action_id").is_null())).to_series()
        boxes = table.filter(~is_empty) if is_empty.any() else table
        _check(path, boxes)
        action_id = pl.when(pl.col("action_id") >= 0).then("action_id")  # -1 is none
        yield boxes.with_columns(action_id), table.select(KEYFRAME).filter(is_empty)


def _read(path: Path, layout: Layout | None) -> Annotations:
    rows, empty = zip(*_batches(path, [PERSON, SCORE], layout), strict=True)
    boxes, empty_keyframes = pl.concat(rows), pl.concat(empty).unique(maintain_order=True)
    if empty_keyframes.height:
        empty_keyframes = empty_keyframes.join(boxes, on=KEYFRAME, how="anti", maintain_order="left")
    return Annotations(boxes, empty_keyframes)


def _timed(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    cause = f"the timestamp {{timestamp}} is not a number of seconds from 0 to {MAX_SECONDS:,}."
    refuse(path, table, ~pl.col("timestamp").is_between(0, MAX_SECONDS), cause)
    return table.with_columns(TIME_MS)


def _check(path: Path, rows: pl.DataFrame) -> None:
    refuse(path, rows, pl.any_horizontal(pl.col(BOX).is_null()), "a box needs all of x1, y1, x2 and y2.")
    in_pixels = (
        "the box {x1}, {y1}, {x2}, {y2} seems to be in pixels. "
        "Divide x by the picture's width and y by its height, so that they run from 0 to 1."
    )
    refuse(path, rows, pl.any_horizontal(~pl.col(BOX).is_between(*COORDINATE_RANGE)), in_pixels)
    refuse(path, rows, pl.col("action_id") > MAX_ID, f"the action id {{action_id}} is above {MAX_ID:,}.")


def _holds_scores(rows: pl.DataFrame) -> bool:
    """Fractions are scores, and so is one value that different people on a keyframe all share."""
    rows = rows.drop_nulls("person_id")
    values = rows["person_id"]
    if (values != values.floor()).any():
        return True
    return values.n_unique() == 1 and rows.n_unique(KEYFRAME + BOX) > rows.n_unique(KEYFRAME)


def _with_person_ids(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    person = pl.col("person_id").cast(pl.Float64)
    refuse(path, rows.select(person, "line"), person > MAX_INTEGER, "the person id {person_id} is too large.")
    return rows.with_columns(pl.when(person >= 0).then(person).cast(pl.Int64))  # trackers write -1 for none


def write_ava(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """Eight columns, as trainers need: empty keyframes and boxes without a label are left out."""
    for batch in batches:
        yield _lines(batch.drop_nulls("action_id"), _padded_seconds(), "action_id", "person_id")


def write_kinetics(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """Seven columns and fractional seconds. A row without a box is written as an empty keyframe."""
    for batch in batches:
        labelled = batch.filter(pl.col("action_id").is_not_null() | pl.col("x1").is_null())
        yield _lines(labelled, _fractional_seconds(), "action_id")


def write_boxes(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """AVA's columns with the action left empty: the side file of people who have no label."""
    for batch in batches:
        yield _lines(batch.drop_nulls("x1"), _padded_seconds(), pl.lit(None).alias("action_id"), "person_id")


def write_detections(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """Scores in column 8, in full, since rounding makes ties. A null action_id gives a predicted box."""
    for batch in batches:
        yield _lines(batch.drop_nulls("x1"), _padded_seconds(), "action_id", pl.col("score").cast(pl.String))


def write_individuals_detections(batch: pl.DataFrame) -> bytes:
    """For a whole scene, whose boxes say nobody's name. They are read back only under INDIVIDUALS_HEADER."""
    return _lines(batch, _padded_seconds(), "action_id", pl.col("score").cast(pl.String), "person_id")


def write_exclusions(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for batch in batches:
        yield batch.select("video_id", _padded_seconds()).write_csv(include_header=False).encode()


def _fractional_seconds() -> pl.Expr:
    time = pl.col("time_ms")
    return pl.format("{}.{}000", time // 1000, (time % 1000).cast(pl.String).str.zfill(3)).alias("timestamp")


def _padded_seconds() -> pl.Expr:
    time = pl.col("time_ms")
    whole = (time // 1000).cast(pl.String).str.zfill(4)
    return pl.when(time % 1000 == 0).then(whole).otherwise(_fractional_seconds()).alias("timestamp")


def _lines(batch: pl.DataFrame, timestamp: pl.Expr, *last_columns: pl.Expr | str) -> bytes:
    # Adding a hair keeps -0.0 from being printed with its sign.
    corners = [pl.col(name).cast(pl.Float64).round(3) + 1e-9 for name in BOX]
    table = batch.select("video_id", timestamp, *corners, *last_columns)
    text = table.write_csv(include_header=False, float_precision=3).encode()
    return text.replace(b",,,,,\n", b"\n").replace(b",\n", b"\n")
