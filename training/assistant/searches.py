"""Finds more like a bout, among moments that nobody has labelled: at once if few, or else by a worker."""

import numpy as np
import polars as pl
from django.db import transaction

from annotation.rejections import rejected_labels
from db.dataframes import long_table_of
from detection.models import Box
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.models import Split
from timeline.models import Search
from timeline.verdicts import undecided
from training.assistant import descriptions
from training.assistant.similar import nearest

MOMENTS = 24
MOST_BOXES_INLINE = 10_000


def start(search: Search) -> None:
    if not Box.objects.filter(movie__project=search.movie.project_id)[MOST_BOXES_INLINE:].exists():
        search.found = _found(search)
    with transaction.atomic():
        search.save()
        if search.found is None:
            find_similar.enqueue(search)


@job_kind("Find more like a bout", queue="labels", priority=2)
def find_similar(attempt: Attempt, search_id: int) -> None:
    if search := Search.objects.filter(pk=search_id, found__isnull=True).first():
        found = _found(search)
        with attempt.writing():
            Search.objects.filter(pk=search_id).update(found=found)


def _found(search: Search) -> list[int]:
    project = search.movie.project
    movies = list(project.movies.filter(split=Split.TRAIN).exclude(sha256=""))
    rows = descriptions.described_rows(project, movies)
    free = long_table_of(undecided(Box.objects.filter(movie__in=movies)), box=("pk", pl.Int64))["box"]
    rejected = [box for box, no in rejected_labels(project=project).items() if search.label.number in no]
    among = np.isin(rows.box, free.to_numpy()) & ~np.isin(rows.box, rejected)
    return rows.box[
        nearest(rows, np.flatnonzero(np.isin(rows.box, search.examples)), among, MOMENTS)
    ].tolist()
