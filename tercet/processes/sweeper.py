"""Housekeeping. Any number of sweepers may run at once, and each chore may be cut short."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path

from django.core.management import call_command
from django.db import close_old_connections
from django.utils import timezone

from annotation.models import Lease
from jobs.attempts import recover_abandoned
from jobs.lanes import SWEEP_SECONDS
from movies.storage.removals import sweep as remove_files
from pipeline.ingest.uploads import discard_abandoned
from projects.models import ApiToken, Invitation, SentForm

logger = logging.getLogger(__name__)

HOUSEKEEPING_SECONDS = 60
TOKENS_LISTED = timedelta(days=30)  # after they expire, so that their owners can see why a script stopped
FORMS_REMEMBERED = timedelta(days=7)


def forget_expired() -> None:
    now = timezone.now()
    call_command("clearsessions")
    Invitation.objects.filter(expires__lt=now).delete()
    ApiToken.objects.filter(expires__lt=now - TOKENS_LISTED).delete()
    SentForm.objects.filter(sent__lt=now - FORMS_REMEMBERED).delete()
    Lease.objects.filter(ends__lt=now - timedelta(days=1)).delete()


def _do_all(chores: Sequence[Callable[[], object]]) -> bool:
    """One that fails does not hold up the others. Says whether all went well."""
    well = True
    for chore in chores:
        try:
            chore()
        except Exception:
            logger.exception("The sweeper's chore %s failed.", chore.__name__)
            well = False
    return well


def keep_house() -> bool:
    return _do_all([forget_expired, discard_abandoned, remove_files])


def sweep_once() -> bool:
    return all([_do_all([recover_abandoned]), keep_house()])


def keep_sweeping(pulse: Path | None) -> None:
    logger.info("The sweeper has started.")
    due = time.monotonic()
    while True:
        close_old_connections()
        if _do_all([recover_abandoned]) and pulse:
            pulse.touch()
        if time.monotonic() >= due:
            keep_house()
            due = time.monotonic() + HOUSEKEEPING_SECONDS
        time.sleep(SWEEP_SECONDS)
