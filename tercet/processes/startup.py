"""Brings Django up for a command, the site or a job's process. Importing this loads none of it."""

import gc
import importlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Each is called once, as soon as the database is open.
when_open: list[Callable[[], None]] = []


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing and migrating make many objects and little garbage; looking for it adds a fifth."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or each later collection, and the exit, would go over them all again
        gc.enable()


@_collector_paused()
def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tercet.settings")
    importlib.import_module("tercet.celery")

    import django

    django.setup()

    from django.db.backends.signals import connection_created

    from tercet.connections import set_server_timeouts

    connection_created.connect(set_server_timeouts)


def start_models() -> None:
    """For a process that is about to propose boxes. If this fails, so will the job, which says why."""
    start_django()
    with _collector_paused(), suppress(ImportError, OSError):
        importlib.import_module("detection.proposer")


def open_database() -> None:
    """Starts Django with the database created and up to date."""
    start_django()

    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    from core.errors import BadInput
    from db.locks import site_lock

    try:
        with site_lock("migrate"), _collector_paused():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                migrate()
    except OperationalError as error:
        raise BadInput(f"Cannot open the database: {error}") from error
    while when_open:
        when_open.pop()()


def migrate() -> None:
    """SQLite forgets a table's last id when a migration rebuilds it, and files are named after ids."""
    from django.core.management import call_command
    from django.db import connection

    counts_ids = (
        connection.vendor == "sqlite" and "django_migrations" in connection.introspection.table_names()
    )
    with connection.cursor() as cursor:
        before = cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall() if counts_ids else []
    call_command("migrate", verbosity=0, skip_checks=True)
    with connection.cursor() as cursor:
        for table, last_id in before:
            cursor.execute("UPDATE sqlite_sequence SET seq = MAX(seq, %s) WHERE name = %s", [last_id, table])


def open_service() -> None:
    """For a process that runs unattended: it logs what it does, and fails now if it has no media."""
    os.environ["TERCET_LOG"] = os.environ.get("TERCET_LOG") or "info"
    open_database()

    from movies.storage.files import check_storage

    check_storage()
