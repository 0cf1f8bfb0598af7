"""Reads the model's accepted labels. They are never ground truth, and never hide a person's answer."""

from collections.abc import Collection

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from annotation.keyframe_stages import DECIDED_ROUND, HELD, OPEN, SETTLED
from annotation.models import Round
from assistant.models import Acceptance, ModelLabels
from consensus.models import Truth
from db.dataframes import long_table_of
from detection.models import Box
from movies.models import Keyframe, Movie
from projects.models import Project

SOURCE = "model"
STORED = pl.Schema({"box": pl.Int64, "labels": pl.List(pl.Int64), "doubt": pl.Float64})


def model_labels(movies: Collection[int] | QuerySet[Movie]) -> pl.DataFrame:
    """A row for each box that the model labels in these movies, in order of movie, person and time.

    The columns are `box`, `movie`, `person`, `time_ms`, `labels` and `doubt`. `labels` lists label numbers.
    It may be empty, and says nothing about a label outside `accepted_labels`. `doubt` is the model's own
    guess, from 0 to 1, at the chance that they are wrong.

    There is no row where people have settled a box, or are being asked about it, nor for flagged keyframes
    and for validation and test movies.
    """
    rows = ModelLabels.objects.filter(movie__in=movies).values_list("boxes", flat=True)
    stored = [pl.DataFrame(boxes, STORED, orient="row") for boxes in rows.iterator(chunk_size=10)]
    keyframes = Keyframe.objects.filter(HELD, ~SETTLED, status=OPEN, movie__in=rows.values("movie"))
    decided = Round.objects.filter(DECIDED_ROUND, box=OuterRef("pk"))
    unanswered = Box.objects.present().filter(
        ~Exists(decided), ~Exists(Truth.objects.filter(box=OuterRef("pk"))), keyframe__in=keyframes
    )
    boxes = long_table_of(
        unanswered if stored else unanswered.none(),
        box=("pk", pl.Int64),
        movie=("movie", pl.Int64),
        person=("person", pl.Int64),
        time_ms=("time_ms", pl.Int64),
    )
    labelled = pl.concat([pl.DataFrame(schema=STORED), *stored])
    return boxes.join(labelled, on="box").sort("movie", "person", "time_ms")


def accepted_labels(project: Project) -> list[int]:
    """The numbers of the labels that the model gives. Empty unless the rest has been accepted."""
    return Acceptance.objects.filter(project=project).values_list("labels", flat=True).first() or []
