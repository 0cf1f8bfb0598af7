"""A movie's page. It shows boxes and never labels, since annotators see it too."""

from datetime import timedelta

from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from detection.models import Box
from jobs.kinds import retry
from jobs.models import Job
from movies.models import Keyframe
from pipeline.ingest.progress import Progress, progress_of
from projects.access import Right, project_for, rights_in

STILLS_PER_PAGE = 12
PATIENCE = timedelta(seconds=20)


def movie_page(request: HttpRequest, slug: str, movie_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.VIEW)
    movie = get_object_or_404(project.movies, pk=movie_id)
    rights = rights_in(request.user, project)
    (progress,) = progress_of([movie])
    stills = (
        movie.keyframes.filter(has_still=True, status=Keyframe.Status.OPEN)
        .order_by("time_ms")
        .prefetch_related(Prefetch("boxes", Box.objects.present().order_by("pk")))
    )
    context = {
        "project": project,
        "movie": movie,
        "progress": progress,
        "may_label": Right.LABEL in rights,
        "may_browse": rights & {Right.REVIEW, Right.RESEARCH},
        "unattended": _unattended(progress),
        "page": Paginator(stills, STILLS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "project/movie.html", context)


def _unattended(progress: Progress) -> bool:
    """A job has waited a while, though nothing runs on its queue."""
    since = timezone.now() - PATIENCE
    waiting = {job.queue for job in progress.jobs if job.state == Job.State.QUEUED and job.changed < since}
    running = Job.objects.filter(state=Job.State.RUNNING, lease_ends__gt=Now())
    return bool(waiting - set(running.values_list("queue", flat=True)))


@require_POST
def retry_jobs(request: HttpRequest, slug: str, movie_id: int) -> HttpResponse:
    movie = get_object_or_404(project_for(request.user, slug, Right.MANAGE).movies, pk=movie_id)
    for job in progress_of([movie])[0].stopped:
        retry(job)
    return redirect("movie", slug, movie_id)
