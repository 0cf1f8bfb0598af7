"""Time budgets: how long each label lasted, and what share that is of the time in view."""

from collections.abc import Sequence

import polars as pl

from bouts.activity import INDIVIDUAL, Activity, sources_by
from bouts.observations import Pick

LENGTH_MS = pl.col("end_ms") - pl.col("start_ms")
SHARE_BASIS = ["coverage", "share_note"]
SHARE_NOTES = {
    Pick.MARKED: "Bouts marked amid unlabelled time are in no share, which they would make too high. "
    "Label the rest of the movie, or open it and press Settle the rest.",
    Pick.CHOSEN: "Stretches that the assistant chose are in no share, as they favour rare labels. "
    "Accept the rest on the Assistant page, with this label.",
}


def budget(activity: Activity, labels: Sequence[int], by: Sequence[str] = INDIVIDUAL) -> pl.DataFrame:
    """A row for each label of each individual, or of each value of other columns `by`, in that order.

    It has seconds, share, bouts, seconds_in_view and source. A label that did not occur has zeros. One that
    was never asked about has nulls, and `seconds_in_view` counts only the time when it was.
    `model_seconds` is the part of `seconds` that a model gave, and `model_seconds_in_view` all its time.
    `share` leaves out picked time, and `share_note` then says so. `coverage` is the part of the movies that
    it rests on.
    """
    keys = [*by, "label"]
    in_view = activity.visits.group_by(by).agg(view_ms=LENGTH_MS.sum(), linked=pl.count("person") > 0)
    modelled = activity.modelled.group_by(by).agg(model_view_ms=LENGTH_MS.sum())
    known = activity.known.group_by(by).agg(known=pl.sum("known") / pl.sum("keyframes"))
    for_all = activity.picked.filter(pl.col("label").is_null()).group_by(by)
    for figures in (modelled, known, for_all.agg(all_picked_ms=pl.sum("ms"), all_pick=pl.max("pick"))):
        in_view = in_view.join(figures, by, "left", nulls_equal=True)
    done = activity.runs.group_by(keys).agg(
        done_ms=LENGTH_MS.sum(), bouts=pl.count("person").cast(pl.Int64), model_ms=pl.sum("model_ms")
    )
    done = done.join(sources_by(activity.runs, keys), keys, nulls_equal=True)
    unasked = activity.not_asked.group_by(keys).agg(unasked_ms=pl.sum("ms"))
    picked = activity.picked.group_by(keys).agg(
        pl.max("pick"), picked_ms=pl.sum("ms"), picked_done_ms=pl.sum("done_ms")
    )
    every_label = pl.DataFrame({"label": labels}, {"label": pl.Int64})
    rows = in_view.sort(by).join(every_label, how="cross", maintain_order="left_right")
    for figures in (done, unasked, picked):
        rows = rows.join(figures, keys, "left", nulls_equal=True, maintain_order="left")
    asked_ms = pl.col("view_ms") - pl.col("unasked_ms").fill_null(0)
    done_ms = pl.when(asked_ms > 0).then(pl.col("done_ms").fill_null(0))
    fair_ms = asked_ms - pl.sum_horizontal("all_picked_ms", "picked_ms")
    pick = pl.when(fair_ms < asked_ms).then(pl.max_horizontal("all_pick", "pick"))
    notes = {kind.value: note for kind, note in SHARE_NOTES.items()}
    return rows.select(
        *keys,
        seconds=seconds(done_ms),
        share=pl.when(fair_ms > 0).then((done_ms - pl.col("picked_done_ms").fill_null(0)) / fair_ms),
        bouts=pl.when(asked_ms > 0, "linked").then(pl.col("bouts").fill_null(0)),
        seconds_in_view=seconds(asked_ms),
        source="source",
        coverage=(pl.col("known") * fair_ms / pl.col("view_ms")).round(6),
        share_note=pick.replace_strict(notes, default=None, return_dtype=pl.String),
        model_seconds=seconds(pl.when(asked_ms > 0).then(pl.col("model_ms").fill_null(0))),
        model_seconds_in_view=seconds(pl.col("model_view_ms").fill_null(0)),
    )


def seconds(milliseconds: pl.Expr) -> pl.Expr:
    """Polars divides by multiplying, which would write 0.7 as 0.7000000000000001."""
    return (milliseconds / 1000).round(4)
