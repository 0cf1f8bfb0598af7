"""Looks after connections to PostgreSQL. Each thread of a web process keeps one."""

import threading
import weakref
from typing import Any

from django.db import connections
from django.db.backends.signals import connection_created

# Each side gives up on a machine that vanishes after a minute, not hours: it may hold a movie's lock.
TIMEOUTS = {
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}

_this_thread = threading.local()


class _Life:
    """Lasts as long as the thread that holds it."""


def set_server_timeouts(connection: Any, **signal: Any) -> None:
    """By a statement, because PgBouncer refuses a connection that asks for them as `options`."""
    if connection.vendor == "postgresql":
        statements = (f"SET tcp_{name.removeprefix('tcp_')} = {value}" for name, value in TIMEOUTS.items())
        with connection.cursor() as cursor:
            cursor.execute("; ".join(statements))


def tend_connections() -> None:
    """For a web process."""
    if connections["default"].vendor == "postgresql":
        connection_created.connect(_on_connecting)


def _on_connecting(connection: Any, **signal: Any) -> None:
    # The server ends idle threads. Left to the garbage collector, their connections would use up the limit.
    _this_thread.life = _Life()
    weakref.finalize(_this_thread.life, connection.connection.close)
