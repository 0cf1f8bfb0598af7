"""Reads the model's accepted labels. They are never ground truth, and never hide a person's answer."""

from collections.abc import Collection
from datetime import datetime
from functools import lru_cache

import polars as pl
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.keyframe_stages import DECIDED_ROUND, HELD, OPEN, SETTLED
from annotation.models import Round
from annotation.rejections import rejected_labels
from annotation.rounds import standing_answers
from assistant.models import Acceptance, ModelLabels, Question
from consensus.ballots import Stage
from consensus.models import Truth
from db.dataframes import long_table_of
from detection.models import Box
from movies.models import Keyframe, Movie, Split
from projects.models import Label, Project

KEPT_MOVIES = 4  # in each web process, for the timeline
STORED = pl.Schema({"box": pl.Int64(), "labels": pl.List(pl.Int64), "doubt": pl.Float64()})


def model_labels(movies: Collection[int] | QuerySet[Movie]) -> pl.DataFrame:
    """A row for each box that the model labels in these movies, in order of movie, person and time.

    The columns are `box`, `movie`, `person`, `time_ms`, `labels` and `doubt`. `labels` lists label numbers.
    It may be empty, and says nothing about a label outside `accepted_labels`. `doubt` is the model's own
    guess, from 0 to 1, at the chance that they are wrong.

    There is no row where people have settled or corrected a box, or a check awaits its answer, nor for
    flagged keyframes and for validation and test movies.
    """
    rows = ModelLabels.objects.filter(movie__in=movies).values_list("boxes", flat=True)
    stored = [pl.DataFrame(boxes, STORED, orient="row") for boxes in rows.iterator(chunk_size=10)]
    unanswered = _unanswered(Keyframe.objects.filter(movie__in=rows.values("movie")))
    boxes = long_table_of(
        unanswered if stored else unanswered.none(),
        box=("pk", pl.Int64),
        movie=("movie", pl.Int64),
        person=("person", pl.Int64),
        time_ms=("time_ms", pl.Int64),
    )
    labelled = pl.concat([pl.DataFrame(schema=STORED), *stored])
    labelled = _less_rejected(labelled, rejected_labels(movie__in=rows.values("movie")))
    return boxes.join(labelled, on="box").sort("movie", "person", "time_ms")


def model_labels_on(movie: Movie, keyframes: QuerySet[Keyframe]) -> dict[int, tuple[list[int], float]]:
    """The labels and the doubt by box, on a few of one movie's keyframes."""
    row = ModelLabels.objects.filter(movie=movie).values_list("pk", "batch__created").first()
    if row is None:
        return {}
    wanted = pl.col("box").is_in(list(_unanswered(keyframes).values_list("pk", flat=True)))
    labelled = _less_rejected(_stored(*row).filter(wanted), rejected_labels(keyframe__in=keyframes))
    return {box: (labels, doubt) for box, labels, doubt in labelled.iter_rows()}


def stored_labels(row: ModelLabels) -> pl.DataFrame:
    """As the model gave them, whatever people have said since."""
    return pl.DataFrame(row.boxes, STORED, orient="row")


def _less_rejected(labelled: pl.DataFrame, rejected: dict[int, set[int]]) -> pl.DataFrame:
    """Where a label of a required group was rejected, the model's word on that box is no answer at all."""
    if not rejected:
        return labelled
    required = Label.objects.filter(group__required=True, project__movies__boxes=min(rejected))
    needed, touched = set(required.values_list("number", flat=True)), pl.col("box").is_in(list(rejected))
    kept = [
        (box, [label for label in labels if label not in rejected[box]], doubt)
        for box, labels, doubt in labelled.filter(touched).iter_rows()
        if needed.isdisjoint(rejected[box].intersection(labels))
    ]
    return pl.concat([labelled.filter(~touched), pl.DataFrame(kept, STORED, orient="row")])


@lru_cache(KEPT_MOVIES)
def _stored(row_id: int, created: datetime) -> pl.DataFrame:
    """A row is written once. `created` tells apart those that have had the same id."""
    boxes = ModelLabels.objects.filter(pk=row_id).values_list("boxes", flat=True).first()
    return pl.DataFrame(boxes or [], STORED, orient="row")


def _unanswered(keyframes: QuerySet[Keyframe]) -> QuerySet[Box]:
    # Someone who chose to label a movie may leave it at any time, and that must leave no hole.
    requested = Question.objects.filter(
        purpose=Question.Purpose.REQUEST, movie=OuterRef("movie"), turn=OuterRef("turn")
    )
    decided = Round.objects.filter(DECIDED_ROUND, box=OuterRef("pk"))
    return Box.objects.present().filter(
        ~Exists(decided),
        ~Exists(standing_answers().filter(round__box=OuterRef("pk"), stage=Stage.REVIEW)),
        ~Exists(Truth.objects.filter(box=OuterRef("pk"))),
        keyframe__in=keyframes.filter(
            HELD | Q(Exists(requested), movie__split=Split.TRAIN), ~SETTLED, status=OPEN
        ),
    )


def accepted_labels(project: Project) -> list[int]:
    """The numbers of the labels that the model gives. Empty unless the rest has been accepted."""
    return Acceptance.objects.filter(project=project).values_list("labels", flat=True).first() or []
