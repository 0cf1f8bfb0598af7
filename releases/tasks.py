from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from jobs.attempts import Attempt
from jobs.kinds import job_kind
from projects.models import Project
from releases.drawn_movies import draw_movie as draw_movie
from releases.freeze import freeze, name_release
from releases.imports.tasks import run_import as run_import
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
    return freeze_release.with_state(project.releases.all(), "freezing", "frozen")
