"""Private folders on this machine, for copies that must not outlast the process that made them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


@contextmanager
def scratch_folder() -> Iterator[Path]:
    _clear_after_predecessor()
    root = settings.DATA_FOLDER / "scratch"
    root.mkdir(mode=0o700, exist_ok=True)
    with _owning(root / uuid.uuid4().hex) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def clear_abandoned_scratch() -> None:
    """The system frees a killed process's lock, so a folder whose lock can be had has no owner."""
    for folder in settings.DATA_FOLDER.glob("scratch/*/"):
        with suppress(Timeout), _owning(folder):
            pass


@cache
def _clear_after_predecessor() -> None:
    """Once in a process: it may have replaced a killed one, on a machine with no sweeper or worker."""
    clear_abandoned_scratch()


@contextmanager
def _owning(folder: Path) -> Iterator[Path]:
    lock = folder.with_suffix(".lock")
    held = FileLock(lock).acquire(timeout=0)
    try:
        with held:
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        with suppress(OSError):
            lock.unlink()
