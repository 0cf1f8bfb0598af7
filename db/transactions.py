"""Lines up the short transactions of requests on SQLite, which has one writer at a time."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connections, transaction


@contextmanager
def in_turn(durable: bool = True) -> Iterator[None]:
    """A transaction. SQLite's own waiters sleep for up to 0.1 s between tries, while the lock may be free.

    Waiting on a file first wakes the next writer at once. It is only a queue: SQLite still does the locking.
    Unless `durable`, the commit does not wait for the disk, so a crash may undo the whole transaction.
    """
    database = connections[DEFAULT_DB_ALIAS]
    hurried = not durable and not database.in_atomic_block
    with ExitStack() as stack:
        if hurried and database.vendor == "sqlite":
            cursor = stack.enter_context(database.cursor())
            (usual,) = cursor.execute("PRAGMA synchronous").fetchone()
            stack.callback(cursor.execute, f"PRAGMA synchronous = {usual}")
            cursor.execute("PRAGMA synchronous = NORMAL")
        if sys.platform != "win32" and database.vendor == "sqlite" and not database.in_atomic_block:
            import fcntl

            line = stack.enter_context(Path(f"{database.settings_dict['NAME']}-turns").open("ab", 0))
            fcntl.flock(line, fcntl.LOCK_EX)
        stack.enter_context(transaction.atomic())
        if hurried and database.vendor == "postgresql":
            with database.cursor() as cursor:
                cursor.execute("SET LOCAL synchronous_commit = off")
        yield
