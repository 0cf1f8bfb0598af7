"""Where annotators were never asked about a label, because it was added later."""

from collections.abc import Collection, Sequence

import polars as pl
from django.db.models import Max

from annotation.late_labels import free_choices
from annotation.models import Round
from formats.annotations import KEYFRAME, KEYFRAME_CLASS_SCHEMA
from projects.models import Label

NONE_UNASKED = pl.DataFrame(schema=KEYFRAME_CLASS_SCHEMA)


def not_asked_in(rows: pl.DataFrame, movie_ids: Collection[int], late: Sequence[Label]) -> pl.DataFrame:
    """Each late label with each keyframe of `rows` on which it was never asked of at least one person."""
    if not late:
        return NONE_UNASKED
    answers = free_choices().filter(round__movie__in=movie_ids)
    last_answers = pl.DataFrame(
        list(answers.values_list("round__box").annotate(Max("submission__received"))),
        {"box_id": pl.Int64, "answered": pl.Datetime("us", "UTC")},
        orient="row",
    )
    rounds = Round.objects.filter(movie__in=movie_ids, kind=Round.Kind.ACTIONS).exclude(suggested=[])
    sent_round = pl.DataFrame(
        list(rounds.values_list("box", "suggested")),
        {"box_id": pl.Int64, "action_id": pl.List(pl.Int64)},
        orient="row",
    )
    known = pl.concat([sent_round.explode("action_id"), rows.select("box_id", "action_id")])
    people = rows.drop_nulls("box_id").unique("box_id").join(last_answers, on="box_id", how="left")
    earlier = (
        people.filter(
            # A box that has no answer was imported with its labels.
            (pl.col("answered") < label.added).fill_null(pl.col("box_id") <= label.added_after_box)
        ).select(*KEYFRAME, "box_id", action_id=pl.lit(label.number, pl.Int64))
        for label in late
    )
    unasked = pl.concat(earlier).join(known, on=["box_id", "action_id"], how="anti")
    return unasked.drop("box_id").unique().sort(*KEYFRAME, "action_id")
