"""Looks after connections to PostgreSQL. Each thread of a web process keeps one."""

import selectors
import threading
import weakref
from typing import Any

from django.core.signals import request_started
from django.db import connections
from django.db.backends.signals import connection_created

# Requests read a few rows by index, through statements that are planned once. A plan made while a table was
# nearly empty has to hold once it is full. Plain index scans also clear dead leases out of their way.
PLANNING = """SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off"""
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
        connections.settings["default"]["CONN_HEALTH_CHECKS"] = False  # a statement for every request
        request_started.connect(_drop_if_closed)
        connection_created.connect(_on_connecting)


def _drop_if_closed(**signal: Any) -> None:
    """The server says nothing on an idle connection, except that it is over."""
    connection = connections["default"]
    if connection.connection and not connection.connection.closed:
        with selectors.DefaultSelector() as selector:
            selector.register(connection.connection.fileno(), selectors.EVENT_READ)
            if selector.select(0):
                connection.close()


def _on_connecting(connection: Any, **signal: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(PLANNING)
    connection.connection.prepare_threshold = 0  # only `db.sql` binds on the server, and so prepares
    # The server ends idle threads. Left to the garbage collector, their connections would use up the limit.
    _this_thread.life = _Life()
    weakref.finalize(_this_thread.life, connection.connection.close)
