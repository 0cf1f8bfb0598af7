from typing import Any

from django.db import transaction
from django.db.models import Case, OuterRef, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce

from jobs.attempts import Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from projects.models import Project
from releases.freezing import freeze, name_release
from releases.models import Release


@job_kind("Freeze release", queue="labels")
def freeze_release(attempt: Attempt, release_id: int) -> None:
    if release := Release.objects.filter(pk=release_id, sha256="").first():
        freeze(release, attempt.writing)


@transaction.atomic
def start_release(project: Project, **fields: Any) -> Release:
    """A worker freezes it."""
    release = name_release(project, **fields)
    freeze_release.enqueue(release)
    return release


def releases_with_state(project: Project) -> QuerySet:
    """Adds `state`, which is freezing, frozen or failed, and `error`."""
    stopped = freeze_release.jobs().filter(
        subject=OuterRef("pk"), state__in=[Job.State.FAILED, Job.State.CANCELLED]
    )
    return project.releases.annotate(cause=Subquery(stopped.values("error"))).annotate(
        error=Coalesce("cause", Value(""), output_field=TextField()),
        state=Case(
            When(frozen__isnull=False, then=Value("frozen")),
            When(cause__isnull=False, then=Value("failed")),
            default=Value("freezing"),
        ),
    )
