"""A model's scores for whole scenes: a row for each individual, label and time. Boxes are passed over."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from core.boxes import WHOLE_PICTURE
from core.errors import BadInput
from formats import ava
from formats.annotations import BOX, Annotations
from formats.box_table import placed
from formats.keyframe_boxes import Sampling
from formats.table import Column, read_table, refuse
from formats.terms import with_action_ids

# Without a header, the first nine are AVA's detections and then the individual.
COLUMNS = [
    replace(ava.VIDEO, required=False),
    replace(ava.TIMESTAMP, required=False),
    *ava.CORNERS,
    Column("action_id", aliases=(*ava.ACTION.aliases, "behaviour", "behavior")),
    Column("action_score", "number", ("score", *ava.SCORE.aliases, "probability"), required=False),
    Column("individual", aliases=("person_id", *ava.PERSON.aliases, "subject"), required=False),
    Column("frame", "integer", required=False),
]


def read_scene_table(path: Path, sampling: Sampling, video_id: str) -> tuple[Annotations, list[str]]:
    """Also gives the individuals as the file spells them. A row's `person_id` is a place in that list."""
    table = read_table(path, COLUMNS, positional=9)
    time = "timestamp" if table["timestamp"].count() else "frame"
    if not table[time].count():
        raise BadInput(f"{path.name} needs rows under a header such as movie,second,label,score.")
    refuse(path, table, pl.col(time).is_null(), f"{time} is missing.")
    if table["video_id"].count():
        refuse(path, table, pl.col("video_id").is_null(), "the movie is missing.")
    individuals = table["individual"].drop_nulls().unique().sort().to_list()
    rows = table.select(
        pl.col(time).alias("second" if time == "timestamp" else time),
        pl.col("video_id").fill_null(video_id),
        "line",
        **{name: pl.lit(side, pl.Float64) for name, side in zip(BOX, WHOLE_PICTURE, strict=True)},
        label="action_id",
        score="action_score",
        person_id=pl.col("individual").rank("dense").cast(pl.Int64) - 1,
    )
    return with_action_ids(placed(path, rows, sampling, [])), individuals
