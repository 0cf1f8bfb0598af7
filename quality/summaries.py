"""Keeps one summary for each movie, so that pages add up a few hundred rows instead of reading every answer.

A summary is behind when its stamp does not name the movie's latest change.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from annotation.models import Round, Summary
from annotation.movie_lock import MovieGone, locked
from jobs.attempts import Attempt
from jobs.kinds import job_kind, retry
from jobs.models import Job
from movies.models import Keyframe, Movie
from projects.models import Project
from quality.measures import Table, add_up
from quality.movie_counts import survey

# What a page counts for itself, rather than leave to a worker.
MOST_MOVIES_INLINE = 5
MOST_ROWS_INLINE = 600
# Between a worker's passes, so that an open page does not keep it counting while people label.
REST = timedelta(seconds=15)
# A page that reads the rows of movies that are behind calls a worker once they have more than this.
MOST_KEYFRAMES_BEHIND = 20_000
# Raising it has every movie counted again.
VERSION = 4
# Movies that have not changed since they were counted, though their vocabulary may have.
SUMMARISED = Q(
    summary__stamp__startswith=Concat(
        Value(f"{VERSION} "), Cast("summary__changes", TextField()), Value(" "), output_field=TextField()
    )
)


@dataclass(frozen=True)
class Backlog:
    """The movies whose summaries are behind."""

    movies: list[int]
    # When the oldest of them was counted. None if one never was.
    counted: datetime | None = None
    job: Job | None = None


def total(project: Project, table: str) -> Table:
    return add_up(Summary.objects.filter(movie__project=project).values_list(table, flat=True))


def answerers(time: Table) -> set[int]:
    """Everyone who appears in the summaries' table of time spent."""
    return {int(row.split()[0]) for row in time}


def behind(project: Project) -> list[int]:
    return [movie for movie, (now, then) in _stamps(project, project.movies.all()).items() if now != then]


def catch_up(project: Project) -> Backlog:
    """Counts what has changed here and now if that is little, and otherwise has a worker do it."""
    movies = behind(project)
    few_rows = (_few(model, movies, MOST_ROWS_INLINE) for model in (Round, Keyframe))
    if len(movies) <= MOST_MOVIES_INLINE and all(few_rows):
        for movie in movies:
            refresh(movie)
        return Backlog([])
    job = _call_worker(project)
    times = list(Movie.objects.filter(pk__in=movies).values_list("summary__counted", flat=True))
    return Backlog(movies, min(filter(None, times)) if all(times) else None, job)


def progress_so_far(project: Project) -> tuple[dict[str, Table], list[int]]:
    """For exact totals: by split, the progress of movies that are up to date; and those left to count."""
    movies = behind(project)
    if not _few(Keyframe, movies, MOST_KEYFRAMES_BEHIND):
        _call_worker(project)
    tables = defaultdict(list)
    current = Summary.objects.filter(movie__project=project).exclude(movie__in=movies)
    for split, table in current.values_list("movie__split", "progress"):
        tables[split].append(table)
    return {split: add_up(each) for split, each in tables.items()}, movies


def _call_worker(project: Project) -> Job:
    job = summarise_project.jobs().filter(subject=project.pk).first()
    if job is None:
        return summarise_project.enqueue(project)
    if job.state not in (Job.State.QUEUED, Job.State.RUNNING) and job.changed < timezone.now() - REST:
        retry(job)
    return job


def refresh(movie_id: int) -> None:
    # Under the lock, so that every change is either committed already or finds a row to outdate.
    with suppress(MovieGone):
        with locked(movie_id) as movie:
            Summary.objects.only("pk").get_or_create(movie=movie)
            stamp, _ = _stamps(movie.project, Movie.objects.filter(pk=movie_id))[movie_id]
        Summary.objects.filter(movie=movie).update(stamp=stamp, counted=timezone.now(), **survey(movie))


@job_kind("Update the quality figures", queue="labels", priority=-1)
def summarise_project(attempt: Attempt, project_id: int) -> None:
    project = Project.objects.filter(pk=project_id).first()
    movies = behind(project) if project else []
    for done, movie in enumerate(movies):
        attempt.report(done / len(movies))
        refresh(movie)


def _stamps(project: Project, movies: QuerySet[Movie]) -> dict[int, tuple[str, str | None]]:
    """By movie, the stamp that a summary would get now, and the one that it has."""
    labels = project.labels.aggregate(all=Count("pk"), retired=Count("retired"))
    rows = movies.values_list("pk", "summary__changes", "summary__stamp")
    return {
        movie: (f"{VERSION} {changes} {labels['all']} {labels['retired']}", stamp)
        for movie, changes, stamp in rows
    }


def _few(model: type[Round] | type[Keyframe], movies: Iterable[int], most: int) -> bool:
    return not model.objects.filter(movie__in=movies)[most:].exists()
