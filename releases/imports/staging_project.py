"""The hidden project that holds an import until it is published, and clearing it away.

Whoever holds the lock may stage. The system frees it when a process dies, so any hidden project that the next
holder finds was abandoned.
"""

import math
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import connection, transaction
from django.db.models import QuerySet

from annotation.models import Round
from consensus.models import Truth
from db.bulk import delete_rows
from db.locks import Busy, site_lock
from detection.models import Box
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.models import Keyframe
from projects.models import HIDDEN, Project

ROWS_PER_TURN = 5000
STAGING, DISCARDED = f"{HIDDEN}staging-", f"{HIDDEN}discarded-"


def import_lock(wait_seconds: float = math.inf) -> AbstractContextManager[None]:
    return site_lock("import", wait_seconds)


@contextmanager
def turn() -> Iterator[None]:
    """A short transaction. SQLite's writers poll for the lock and form no queue, so it leaves them a gap."""
    with transaction.atomic():
        began = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep((time.monotonic() - began) / 4)


@contextmanager
def hidden_project(name: str) -> Iterator[Project]:
    """The caller holds the lock."""
    discard_hidden()
    with transaction.atomic():
        hidden = Project.objects.create(slug=STAGING + uuid.uuid4().hex, name=name)
        clear_import.enqueue(hidden)
    try:
        yield hidden
    finally:
        discard_hidden()


@job_kind("Clear up after an import", queue="labels", priority=-2)
def clear_import(attempt: Attempt, project_id: int) -> bool:
    """Waits for the import to end, in case its process is killed."""
    try:
        with import_lock(wait_seconds=2):
            discard_hidden()
    except Busy:
        return True
    return False


def discard_hidden() -> None:
    for hidden in Project.with_hidden.filter(slug__startswith=HIDDEN):
        # From here on it cannot be published, even by a process that the lock has failed to keep out.
        doomed = Project.with_hidden.filter(pk=hidden.pk, slug__startswith=HIDDEN)
        if doomed.update(slug=f"{DISCARDED}{hidden.pk}"):
            _delete_in_turns(Truth.objects.filter(box__movie__project=hidden))
            for model in (Round, Box, Keyframe):
                _delete_in_turns(model.objects.filter(movie__project=hidden))
            _delete_in_turns(hidden.movies.all())
            doomed.delete()
    clear_import.jobs().delete()


def _delete_in_turns(rows: QuerySet) -> None:
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), ROWS_PER_TURN):
        with turn():
            delete_rows(rows.model.objects.filter(pk__in=ids[start : start + ROWS_PER_TURN]))
