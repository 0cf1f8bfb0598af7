"""Runs and predictions, with where their jobs stand."""

from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce

from core.errors import BadInput
from jobs.models import Job
from projects.models import Project
from training.models import Prediction, Run

FINISHED = "finished"
ACTIVE = ("queued", "running")
STOPPED = ("failed", "cancelled")
STATES = (*ACTIVE, *STOPPED, FINISHED)


def runs_of(project: Project) -> QuerySet:
    """Its action models' runs, newest first."""
    runs = project.runs.filter(kind=Run.Kind.ACTIONS).order_by("-pk")
    runs = runs.select_related("release", "score", "true_box_score")
    runs = runs.defer("release__summary", "score__curves", "true_box_score__curves")
    return _with_state(runs, "train_model", ~Q(weights=""))


def predictions_of(project: Project) -> QuerySet:
    predictions = Prediction.objects.filter(run__project=project).select_related("movie")
    return _with_state(predictions, "predict_movie", Q(finished__isnull=False))


def best_run(project: Project) -> int | None:
    """The finished run with the highest frame-mAP on the newest release that has one; the later of equals.

    Scores on different releases cannot be compared, and an older release may lack labels.
    """
    finished = project.runs.filter(kind=Run.Kind.ACTIONS).exclude(weights="")
    standings = [
        (release or 0, scores.get("score") or 0, scores.get("on_true_boxes") or 0, number)
        for number, release, scores in finished.values_list("pk", "release", "scores")
    ]
    return max(standings)[-1] if standings else None


def run_numbered(project: Project, number: int) -> Any:
    if run := runs_of(project).filter(pk=number).first():
        return run
    known = ", ".join(map(str, runs_of(project).values_list("pk", flat=True)[:20])) or "none yet"
    raise BadInput(f"{project} has no action model's run numbered {number}. Runs: {known}.")


def _with_state(subjects: QuerySet, kind: str, is_finished: Q) -> QuerySet:
    """Adds `state`, which is one of STATES, `progress` from 0 to 1, and `error`."""
    job = Job.objects.filter(kind=kind, subject=OuterRef("pk"))
    job_state = Coalesce(Subquery(job.values("state")), Value("cancelled"))
    return subjects.annotate(
        state=Case(When(is_finished, then=Value(FINISHED)), default=job_state),
        progress=Case(When(is_finished, then=1.0), default=Coalesce(Subquery(job.values("progress")), 0.0)),
        error=Coalesce(Subquery(job.values("error")), Value(""), output_field=TextField()),
    )
