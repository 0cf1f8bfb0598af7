"""What the project already has on the movies that an import names."""

from collections.abc import Sequence

import polars as pl
from django.db.models import Count, Exists, ExpressionWrapper, OuterRef, Q, QuerySet
from django.db.models.fields import BooleanField

from annotation.models import Answer, Round, Submission
from consensus.models import Truth
from db.dataframes import table_of
from detection.models import Box
from formats.annotations import BOX, KEYFRAME
from movies.models import Keyframe, Movie
from releases.imports.reader import PRINTED

UNDRAWN = (Box.Origin.IMPORT, Box.Origin.SCENE)


def is_worked_on() -> Q:
    """For keyframes: a person has confirmed its boxes, answered about it, or linked it to the next."""
    answers = Answer.objects.filter(counted=True)
    onward = answers.filter(
        round__movie=OuterRef("movie"),
        round__time_ms=OuterRef("time_ms") + OuterRef("movie__interval_ms"),
        round__kind=Round.Kind.LINKS,
    )
    confirmed = Box.objects.filter(keyframe=OuterRef("pk"), confirmed=True).exclude(origin__in=UNDRAWN)
    return Q(Exists(confirmed)) | Exists(answers.filter(round__keyframe=OuterRef("pk"))) | Exists(onward)


def is_bare_scene() -> Q:
    """For keyframes: it has only the whole-scene boxes that came with its still."""
    boxes = Box.objects.present().filter(keyframe=OuterRef("pk"))
    scene = Q(origin=Box.Origin.SCENE)
    return Q(Exists(boxes.filter(scene))) & ~Exists(boxes.exclude(scene)) & ~is_worked_on()


def submission_counts(movies: QuerySet[Movie]) -> dict[int, int]:
    """By movie. While one stays the same, nobody has worked on that movie."""
    return dict(Submission.objects.filter(movie__in=movies).values_list("movie").annotate(Count("pk")))


def stored_work(movies: Sequence[Movie]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Keyframes; and confirmed or imported people as in `Contents`, with `own_id` if no file gave an id."""
    names = {movie.pk: movie.name for movie in movies}
    keyframes = table_of(
        Keyframe.objects.filter(movie__in=names),
        keyframe_id=("pk", pl.Int64),
        video_id=("movie", pl.Int64),
        time_ms=("time_ms", pl.Int64),
        status=("status", pl.String),
        checked=(ExpressionWrapper(Q(checked=True) & ~is_bare_scene(), BooleanField()), pl.Boolean),
        worked_on=(ExpressionWrapper(is_worked_on(), BooleanField()), pl.Boolean),
    ).with_columns(pl.col("video_id").replace_strict(names).cast(pl.String))
    boxes = table_of(
        Box.objects.present()
        .filter(Q(confirmed=True) | Q(origin=Box.Origin.IMPORT), movie__in=names)
        .exclude(origin=Box.Origin.SCENE),
        box_id=("pk", pl.Int64),
        keyframe_id=("keyframe", pl.Int64),
        person=("person", pl.Int64),
        origin=("origin", pl.String),
        link_verified=("link_verified", pl.Boolean),
        **{side: (side, pl.Float64) for side in BOX},
    )
    truth = table_of(
        Truth.objects.filter(box__movie__in=names),
        box_id=("box", pl.Int64),
        truth=("label__number", pl.Int64),
    )
    asked = Round.objects.filter(
        movie__in=names, kind=Round.Kind.ACTIONS, box__origin=Box.Origin.IMPORT, given__isnull=True
    )
    proposed = pl.DataFrame(
        list(asked.values_list("box", "extra_candidates")),
        {"box_id": pl.Int64, "extra_candidates": pl.List(pl.Int64)},
        orient="row",
    )
    has_given_id = (pl.col("origin") == Box.Origin.IMPORT.value) & pl.col("link_verified")
    people = (
        boxes.join(keyframes, on="keyframe_id")
        .join(truth.group_by("box_id").agg("truth"), on="box_id", how="left")
        .join(proposed, on="box_id", how="left")
        .select(
            *KEYFRAME,
            PRINTED,
            person_id=pl.when(has_given_id).then("person"),
            own_id=pl.when(~has_given_id).then("person"),
            settled=pl.col("extra_candidates").is_null(),
            labels=pl.coalesce("extra_candidates", "truth"),
        )
    )
    return keyframes.drop("keyframe_id"), people
