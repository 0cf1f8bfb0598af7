"""Puts what was imported onto movies with footage in front of annotators. Repeating it changes nothing."""

from collections.abc import Callable
from contextlib import suppress

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from annotation.models import Round
from annotation.movie_lock import MovieGone, changing
from consensus.ballots import Stage
from consensus.models import Truth
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from linking.stored_links import awaiting_links
from movies.models import Keyframe, Movie
from movies.parts import lacking_stills
from pipeline.ingest.preparation import cut_movie, link_people
from pipeline.recount import BATCH
from pipeline.stages import advance
from projects.new_project import project_named
from releases.imports.staging_project import import_lock


@job_kind("Queue imported work", queue="labels")
def open_imported(attempt: Attempt, project_id: int) -> None:
    _open_work(project_id, attempt.report)


def open_now(slug: str) -> None:
    """Does the job that an import left, for a command that cannot count on a worker."""
    project = project_named(slug)
    if job := open_imported.jobs().filter(subject=project.pk, state=Job.State.QUEUED).first():
        with import_lock():  # or another import could queue the job again just before it goes
            _open_work(project.pk, lambda share: None)
            job.delete()


def _over_limits(movie: Movie) -> QuerySet:
    """The keyframes where imported ground truth, which has no round yet, needs one for a reviewer."""
    imported = Truth.objects.filter(box__movie=movie, box__rounds=None)
    by_group = imported.values("box", "label__group").annotate(labels=Count("pk"))
    return by_group.filter(labels__gt=F("label__group__limit")).values("box__keyframe")


def _open_work(project_id: int, progress: Callable[[float], None]) -> None:
    unranked = Round.objects.filter(
        keyframe=OuterRef("pk"), stage__in=[Stage.PROPOSE, Stage.VERIFY], rank=None
    )
    movies = Movie.objects.filter(project=project_id).exclude(sha256="").order_by("pk")
    for done, movie in enumerate(movies):
        progress(done / len(movies))
        # A cut that is under way planned its stills before the import, and looks again when it ends.
        if movie.fully_cut and lacking_stills(movie).exists():
            cut_movie.enqueue(movie)
        if awaiting_links(movie).exists():
            link_people.enqueue(movie)
        shown = movie.keyframes.filter(has_still=True, status=Keyframe.Status.OPEN)
        waiting = shown.filter(
            Q(checked=True, ready=False) | Exists(unranked) | Q(pk__in=_over_limits(movie))
        ).order_by("time_ms")
        times = list(waiting.values_list("time_ms", flat=True))
        for start in range(0, len(times), BATCH):
            with suppress(MovieGone), changing(movie.pk) as locked:
                advance(locked, times[start : start + BATCH])
