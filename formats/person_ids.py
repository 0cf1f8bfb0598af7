"""Tells whether the person ids of some rows mean anything."""

import polars as pl

from formats.annotations import KEYFRAME

# A movie in which nobody is seen twice on this many keyframes has numbered its boxes, not its people.
FEWEST_UNLINKED_KEYFRAMES = 3


def numbered_boxes(rows: pl.DataFrame) -> pl.DataFrame:
    """The keyframes of movies whose ids link nobody. An export must give an id to a box that had none."""
    people = rows.drop_nulls("person_id").select(*KEYFRAME, "person_id").unique()
    movies = people.group_by("video_id").agg(
        keyframes=pl.col("time_ms").n_unique(), linked=pl.col("person_id").n_unique() < pl.len()
    )
    keyframes, linked = pl.col("keyframes"), pl.col("linked")
    none_linked = ~linked.any() & (keyframes.max() > 1)
    unlinked = movies.filter(~linked & (keyframes >= FEWEST_UNLINKED_KEYFRAMES) | none_linked)
    return people.join(unlinked, on="video_id", how="semi").select(KEYFRAME).unique()
