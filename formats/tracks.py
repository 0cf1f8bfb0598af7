"""Tracks that give a box on some frames only, and move it in a straight line between them."""

from pathlib import Path

import polars as pl

from formats.annotations import BOX
from formats.keyframe_boxes import PIXEL_SCHEMA, MovieShape, Sampling, by_movie, on_keyframes

# A box that sets out from `frame` for the next one, which it would reach on the frame `until`.
STEPS = pl.Schema(
    [
        *PIXEL_SCHEMA.items(),
        *((name, pl.Float64()) for name in ["until", *(f"next_{side}" for side in BOX)]),
        ("class", pl.String()),
    ]
)


def interpolated(path: Path, steps: pl.DataFrame, sampling: Sampling) -> pl.DataFrame:
    """A row for each keyframe within each step, with the box where it then is."""
    rows = on_keyframes(path, steps, sampling, pl.col("until"))
    on_screen = pl.lit(by_movie(rows, sampling, MovieShape.frame_at, pl.col("time_ms")))
    progress = (on_screen - pl.col("frame")) / (pl.col("until") - pl.col("frame"))
    return rows.with_columns(
        pl.col(name) + progress * (pl.col(f"next_{name}") - pl.col(name)) for name in BOX
    )
