"""A movie's page: the player, which reads its own data, and how far the movie has come."""

from datetime import timedelta

from django.db.models.functions import Now
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.keyframe_stages import is_assisted
from jobs.kinds import retry
from jobs.models import Job
from movies.models import Movie
from movies.plans import PART_MS
from pipeline.ingest.progress import Progress, progress_of, uncounted_progress
from projects.access import Right, project_for, rights_in
from timeline import lanes
from timeline.lane_views import SEES_LABELS
from training.models import Prediction

# Keyframes. Counting reads every round of the movie, which would make a long one slow to open.
MOST_COUNTED_UNASKED = 2000
PATIENCE = timedelta(seconds=20)


def movie_page(request: HttpRequest, slug: str, movie_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Right.VIEW)
    movie = get_object_or_404(project.movies, pk=movie_id)
    rights = rights_in(request.user, project)
    outline = lanes.outline(movie)
    keyframes = (outline["end"] - outline["start"]) // movie.interval_ms
    counted = keyframes <= MOST_COUNTED_UNASKED or "progress" in request.GET
    (progress,) = progress_of([movie]) if counted else [uncounted_progress(movie)]
    prediction = _prediction(movie, request.GET.get("prediction", "")) if Right.RESEARCH in rights else None
    context = {
        "project": project,
        "movie": movie,
        "progress": progress,
        "counted": counted,
        "may_label": Right.LABEL in rights,
        "may_browse": rights & SEES_LABELS,
        "unattended": _unattended(progress),
        "prediction": prediction,
        "player": {
            "movie": {
                **model_to_dict(movie, ["id", "name", "width", "height", "fps"]),
                "interval": movie.interval_ms,
                "segment": movie.segment_ms,
                "part": PART_MS,
                "wholeScene": project.whole_scene,
            },
            "outline": outline,
            "prediction": prediction and prediction.pk,
            "assisted": is_assisted(movie) and bool(rights & SEES_LABELS),
            "edits": Right.REVIEW in rights,
            "blind": not rights & SEES_LABELS,
        },
    }
    return render(request, "project/movie.html", context)


def _prediction(movie: Movie, asked: str) -> Prediction | None:
    finished = movie.predictions.exclude(finished=None).only("run", "movie", "threshold")
    return next((prediction for prediction in finished if str(prediction.pk) == asked), None)


def _unattended(progress: Progress) -> bool:
    """A job has waited a while, though nothing runs on its queue."""
    since = timezone.now() - PATIENCE
    waiting = {job.queue for job in progress.jobs if job.state == Job.State.QUEUED and job.changed < since}
    running = Job.objects.filter(state=Job.State.RUNNING, lease_ends__gt=Now())
    return bool(waiting - set(running.values_list("queue", flat=True)))


@require_POST
def retry_jobs(request: HttpRequest, slug: str, movie_id: int) -> HttpResponse:
    movie = get_object_or_404(project_for(request.user, slug, Right.MANAGE).movies, pk=movie_id)
    for job in uncounted_progress(movie).stopped:
        retry(job)
    return redirect("movie", slug, movie_id)
