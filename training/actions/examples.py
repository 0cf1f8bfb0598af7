"""Turns rows of ground truth into examples, with no database."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from formats.annotations import BOX, KEYFRAME
from training.actions.footage import Example


def examples_by_movie(
    batches: Iterable[pl.DataFrame], unasked: pl.DataFrame, class_ids: Sequence[int]
) -> dict[str, list[Example]]:
    """From a dataset's `batches` and `not_asked`. The labels' columns follow `class_ids`."""
    columns = {number: column for column, number in enumerate(class_ids)}
    column = pl.col("action_id").replace_strict(columns, default=None, return_dtype=pl.Int64)
    unasked = unasked.with_columns(column=column).drop_nulls("column")
    by_movie = (
        unasked.group_by(KEYFRAME).agg("column").partition_by("video_id", as_dict=True, include_key=False)
    )
    not_asked = {name: dict(rows.iter_rows()) for (name,), rows in by_movie.items()}
    return {
        name: _examples(rows, len(columns), not_asked.get(name, {}))
        for batch in batches
        for (name,), rows in batch.with_columns(column=column).group_by("video_id", maintain_order=True)
    }


def _examples(rows: pl.DataFrame, classes: int, not_asked: Mapping[int, Sequence[int]]) -> list[Example]:
    """`rows` are one movie's, in order of time, with each box's together. `not_asked` is by time."""
    boxed = rows.drop_nulls("box_id").with_columns(row=pl.col("box_id").rle_id())
    people, labelled = boxed.unique("row", maintain_order=True), boxed.drop_nulls("column")
    labels = np.zeros((people.height, classes), bool)
    labels[labelled["row"].to_numpy(), labelled["column"].to_numpy()] = True
    boxes = people.select(BOX).to_numpy(order="c").astype(np.float32)
    ids, scores = people["person_id"].to_numpy(writable=True), np.ones(people.height, np.float32)
    times = rows["time_ms"].unique(maintain_order=True).to_list()
    starts = np.searchsorted(people["time_ms"].to_numpy(), [*times, times[-1] + 1])
    spans = map(slice, starts, starts[1:])
    return [
        Example(time_ms, boxes[span], ids[span], scores[span], labels[span], not_asked.get(time_ms, ()))
        for time_ms, span in zip(times, spans, strict=True)
    ]
