"""Removes stored files once their rows are gone, whatever is killed on the way.

Only what a row names is ever removed. Hunting for files without rows would empty the storage of anyone who
started Tercet with the wrong database.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from db.locks import Busy, site_lock
from movies.storage.files import media
from movies.storage.models import Removal
from movies.storage.scratch import clear_abandoned_scratch

logger = logging.getLogger(__name__)

# A job that was running may write a little more, so removing is repeated for this long.
REPEATED_FOR = timedelta(hours=1)
# While a backup holds this lock, the files that its snapshot refers to stay.
BACKUP = "backup"


def remove(name: str) -> None:
    """Removes a file, or a folder if the name ends in a slash, after the caller's transaction commits."""
    if name.strip("/"):
        removal = Removal.objects.create(name=name)
        transaction.on_commit(lambda: _carry_out([removal]), robust=True)


@contextmanager
def provisionally(folder: str) -> Iterator[Removal]:
    """What the block stores in the folder is removed, unless it deletes the row that it is given.

    The caller holds the site lock of the folder's name.
    """
    removal, _ = Removal.objects.get_or_create(name=folder, provisional=True)
    try:
        yield removal
    except Exception:
        _undo(folder)
        raise


@contextmanager
def arriving(place: str, files: Mapping[str, File]) -> Iterator[None]:
    """Stores uploads under `place`, a new file or folder. The block then makes their row and queues its job.

    Whenever this is killed, there are in the end the files, the row and the job, or none of them.
    """
    with site_lock(place), provisionally(place) as removal:
        for name, file in files.items():
            media.save(name, file)
        with transaction.atomic():
            yield
            removal.delete()


def sweep() -> None:
    """Finishes what was interrupted or put off."""
    clear_abandoned_scratch()
    _carry_out(list(Removal.objects.filter(provisional=False).order_by("pk")))
    for folder in Removal.objects.filter(provisional=True).values_list("name", flat=True):
        with suppress(Busy), site_lock(folder, wait_seconds=0):
            _undo(folder)


def _carry_out(removals: list[Removal]) -> None:
    """A backup that starts after these rows were committed needs none of their files."""
    try:
        with site_lock(BACKUP, wait_seconds=0.2) if removals else nullcontext():
            pass
    except Busy:
        return
    for removal in removals:
        if _deleted(removal.name) and removal.asked < timezone.now() - REPEATED_FOR:
            removal.delete()


def _undo(folder: str) -> None:
    unfinished = Removal.objects.filter(name=folder, provisional=True)
    if unfinished.exists() and _deleted(folder):
        unfinished.delete()


def _deleted(name: str) -> bool:
    try:
        (media.delete_folder if name.endswith("/") else media.delete)(name)
    except OSError as error:
        logger.warning("%s is not deleted yet, and will be tried again. %s", name, error)
        return False
    return True
