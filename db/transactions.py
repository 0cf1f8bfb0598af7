"""Lines up the short transactions of requests on SQLite, which has one writer at a time."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connections, transaction


@contextmanager
def in_turn() -> Iterator[None]:
    """A transaction. SQLite's own waiters sleep for up to 0.1 s between tries, while the lock may be free.

    Waiting on a file first wakes the next writer at once. It is only a queue: SQLite still does the locking.
    """
    database = connections[DEFAULT_DB_ALIAS]
    with ExitStack() as stack:
        if sys.platform != "win32" and database.vendor == "sqlite" and not database.in_atomic_block:
            import fcntl

            line = stack.enter_context(Path(f"{database.settings_dict['NAME']}-turns").open("ab", 0))
            fcntl.flock(line, fcntl.LOCK_EX)
        stack.enter_context(transaction.atomic())
        yield
