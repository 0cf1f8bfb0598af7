"""Time budgets: how long each label lasted, and what share that is of the time in view."""

from collections.abc import Sequence

import polars as pl

from bouts.activity import INDIVIDUAL, Activity, sources_by

LENGTH_MS = pl.col("end_ms") - pl.col("start_ms")


def budget(activity: Activity, labels: Sequence[int], by: Sequence[str] = INDIVIDUAL) -> pl.DataFrame:
    """A row for each label of each individual, or of each value of other columns `by`, in that order.

    It has seconds, share, bouts, seconds_in_view and source. A label that did not occur has zeros. One that
    was never asked about has nulls, and `seconds_in_view` counts only the time when it was.
    `model_seconds` is the part of `seconds` that a model gave, and `model_seconds_in_view` all its time.
    """
    keys = [*by, "label"]
    in_view = activity.visits.group_by(by).agg(view_ms=LENGTH_MS.sum(), linked=pl.count("person") > 0)
    modelled = activity.modelled.group_by(by).agg(model_view_ms=LENGTH_MS.sum())
    in_view = in_view.join(modelled, by, "left", nulls_equal=True)
    done = activity.runs.group_by(keys).agg(
        done_ms=LENGTH_MS.sum(), bouts=pl.count("person").cast(pl.Int64), model_ms=pl.sum("model_ms")
    )
    done = done.join(sources_by(activity.runs, keys), keys, nulls_equal=True)
    unasked = activity.not_asked.group_by(keys).agg(unasked_ms=pl.sum("ms"))
    every_label = pl.DataFrame({"label": labels}, {"label": pl.Int64})
    rows = in_view.sort(by).join(every_label, how="cross", maintain_order="left_right")
    for figures in (done, unasked):
        rows = rows.join(figures, keys, "left", nulls_equal=True, maintain_order="left")
    asked_ms = pl.col("view_ms") - pl.col("unasked_ms").fill_null(0)
    done_ms = pl.when(asked_ms > 0).then(pl.col("done_ms").fill_null(0))
    return rows.select(
        *keys,
        seconds=seconds(done_ms),
        share=done_ms / asked_ms,
        bouts=pl.when(asked_ms > 0, "linked").then(pl.col("bouts").fill_null(0)),
        seconds_in_view=seconds(asked_ms),
        source="source",
        model_seconds=seconds(pl.when(asked_ms > 0).then(pl.col("model_ms").fill_null(0))),
        model_seconds_in_view=seconds(pl.col("model_view_ms").fill_null(0)),
    )


def seconds(milliseconds: pl.Expr) -> pl.Expr:
    """Polars divides by multiplying, which would write 0.7 as 0.7000000000000001."""
    return (milliseconds / 1000).round(4)
