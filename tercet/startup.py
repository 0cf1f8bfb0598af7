"""Brings Django up for a command, the site or a job's process."""

import gc
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing and migrating make many objects and little garbage; looking for it adds a fifth."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tercet.settings")
    importlib.import_module("tercet.celery")
    django.setup()


def open_database() -> None:
    """Starts Django with the database created and up to date."""
    start_django()

    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    from formats.errors import BadInput

    try:
        with FileLock(settings.DATA_FOLDER / "migrate.lock"), _collector_paused():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise BadInput(f"Cannot open the database: {error}") from error
