"""Locks that every process of a site respects, on any machine, and that end when their holder dies."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout

POLL_SECONDS = 0.1


class Busy(Exception):
    """Someone else holds the lock."""


@contextmanager
def site_lock(name: str, wait_seconds: float = math.inf) -> Iterator[None]:
    """Take it outside any transaction, and never twice at once."""
    key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
    hold = _in_postgresql if connection.vendor == "postgresql" else _in_a_file
    with hold(key, wait_seconds):
        yield


@contextmanager
def _in_postgresql(key: int, wait_seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + wait_seconds
    while not _ask("pg_try_advisory_lock", key):
        if time.monotonic() >= deadline:
            raise Busy
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        with suppress(Error):  # a lost connection has let go already
            _ask("pg_advisory_unlock", key)


def _ask(function: str, key: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [key])
        return cursor.fetchone()[0]


@contextmanager
def _in_a_file(key: int, wait_seconds: float) -> Iterator[None]:
    """SQLite serves one machine."""
    try:
        held = FileLock(settings.DATA_FOLDER / "locks" / f"{key:x}").acquire(wait_seconds, POLL_SECONDS)
    except Timeout:
        raise Busy from None
    with held:
        yield
