"""Finds time that was labelled because of what happens in it, while the time around it was not."""

import polars as pl
from django.db.models import Exists, ExpressionWrapper, OuterRef, Q
from django.db.models.fields import BooleanField

from annotation.keyframe_stages import OPEN
from annotation.models import Round
from annotation.protocols import LONGEST_RUN
from annotation.rounds import standing_answers
from bouts.observations import Pick
from consensus.ballots import Stage
from db.dataframes import table_of
from formats.annotations import KEYFRAME, SCHEMA
from movies.models import Keyframe
from projects.models import Preset

INDIVIDUAL, PERSON = ["video_id", "person_id"], [*KEYFRAME, "person_id"]
PICKED_SCHEMA = pl.Schema({name: SCHEMA[name] for name in PERSON} | {"pick": pl.Int64})


def picked_people(names: dict[int, str], settled: pl.DataFrame, waiting: pl.DataFrame) -> pl.DataFrame:
    """Of these unfinished movies' `settled` rows. Those `waiting` are on keyframes that are ready."""
    shown = Keyframe.objects.filter(movie__in=names, status=OPEN, has_still=True)
    marked = _marked_boxes(names)
    if marked.is_empty() and not shown.filter(turn__isnull=False).exists():
        return pl.DataFrame(schema=PICKED_SCHEMA)
    keyframes = table_of(
        shown,
        video_id=("movie", pl.Int64),
        time_ms=("time_ms", pl.Int64),
        turn=("turn", pl.Int64),
        ready=("ready", pl.Boolean),
    ).with_columns(pl.col("video_id").replace_strict(names, return_dtype=pl.String).cast(pl.String))
    # Nobody can label flagged time, so neighbours are counted past it.
    keyframes = keyframes.sort(KEYFRAME).with_columns(place=pl.int_range(pl.len()))
    rows = settled.join(keyframes, KEYFRAME)
    gaps = pl.concat([waiting.join(keyframes, KEYFRAME), keyframes.filter(~pl.col("ready"))], how="diagonal")
    people = rows.drop_nulls("box_id")
    found = [
        _lone_bouts(people, marked, gaps).select(*PERSON, pick=Pick.MARKED.value),
        people.join(_chosen(keyframes, rows), KEYFRAME, "semi").select(*PERSON, pick=Pick.CHOSEN.value),
    ]
    return pl.concat(found).cast(PICKED_SCHEMA).group_by(PERSON).agg(pl.max("pick")).sort(PERSON)


def _marked_boxes(names: dict[int, str]) -> pl.DataFrame:
    """Those that only the timeline has settled, and whether it did so by giving them a label."""
    voted = Q(stage=Stage.VERIFY) | Q(stage=Stage.PROPOSE, submission__preset=Preset.SOLO)
    edits = standing_answers().filter(
        ~Exists(standing_answers().filter(voted, round=OuterRef("round"))),
        submission__movie__in=names,
        submission__edit__isnull=False,
        round__kind=Round.Kind.ACTIONS,
        round__given__isnull=True,
    )
    answers = table_of(
        edits.exclude(body__has_key="partial").order_by("pk"),
        box_id=("round__box", pl.Int64),
        marked=(ExpressionWrapper(~Q(body__yes=[]), BooleanField()), pl.Boolean),
    )
    return answers.unique("box_id", keep="first")


def _lone_bouts(people: pl.DataFrame, marked: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    """All that the timeline settled of each individual who has a marked bout amid unlabelled time.

    Someone who went from label to label in one unbroken stretch was following the footage, and is spared.
    A gap with no person id is everyone's.
    """
    place = pl.col("place")
    rows = people.join(marked, "box_id", "left").sort(*INDIVIDUAL, "place")
    rows = rows.with_columns(stretch=place - place.rank("dense").over(INDIVIDUAL).cast(pl.Int64))
    stretch = [*INDIVIDUAL, "stretch"]
    beside = pl.concat(gaps.select(*INDIVIDUAL, place + step) for step in (-1, 1))
    at_gap = pl.concat(
        [
            rows.join(beside, [*INDIVIDUAL, "place"], "semi"),
            rows.join(beside.filter(pl.col("person_id").is_null()), ["video_id", "place"], "semi"),
        ]
    )
    lone = (
        rows.join(at_gap, stretch, "semi")
        .with_columns(longest=pl.count("action_id").over(*stretch, "action_id"))
        .group_by(stretch)
        .agg(
            pl.col("marked").fill_null(False).all(),
            is_one_label=pl.max("longest") == place.filter(pl.col("action_id").is_not_null()).n_unique(),
        )
        .filter("marked")
        .filter(pl.col("is_one_label") | (pl.len().over(INDIVIDUAL) > 1))
    )
    return rows.drop_nulls("marked").join(lone, INDIVIDUAL, "semi")


def _chosen(keyframes: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The assistant's stretches that no other work adjoins, but for a movie labelled from its start."""
    by_assistant = pl.col("turn").is_not_null()
    is_gap = ~by_assistant & ~pl.col("place").is_in(rows["place"].implode())
    numbered = keyframes.with_columns(stretch=is_gap.cum_sum().over("video_id"))
    labelled = numbered.filter(is_gap.any().over("video_id"), ~is_gap)
    from_start = (pl.col("stretch") == 0) & (pl.len() >= LONGEST_RUN)
    return labelled.filter((by_assistant.all() & ~from_start).over("video_id", "stretch"))
