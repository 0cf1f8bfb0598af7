"""Fills an empty site from a backup, all or nothing."""

import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import FieldDoesNotExist, ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import DatabaseError, DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.transaction import atomic

from core.errors import BadInput
from db.bulk import references_checked_last
from db.locks import site_lock
from jobs.models import Job
from movies.storage.files import OWNER, media, overlapped
from tercet.backups import tables
from tercet.backups.archive import BLOCK_BYTES, MEDIA, TABLES, Manifest, Progress, members, verify
from tercet.home import store_secret_key
from tercet.processes.startup import migrate

# Marks the storage's files as those of an unfinished restore, which the same backup may start again.
UNFINISHED = "restoring-"
MALFORMED = (LookupError, TypeError, ValueError, EOFError, FieldDoesNotExist, tarfile.TarError, zlib.error)


def restore(path: Path, progress: Progress = lambda size: None) -> Manifest:
    """The database is up to date, and is so again afterwards. Progress covers the file twice."""
    with site_lock("restore"), _blamed_on(path):
        _require_no_work()
        manifest, checksum = verify(path, progress)
        behind = _is_older(manifest)
        # SQLite lets a transaction change the tables only while foreign keys are not checked.
        with _storing_files(UNFINISHED + checksum), connection.constraint_checks_disabled(), atomic():
            _require_no_work()
            then = _empty_tables(manifest, behind)
            with references_checked_last(tables.models_in(then)):
                for _ in overlapped(_load(path, manifest, then, progress)):
                    pass
            _take_up_work(manifest, then)
            # Sessions, annotators' pseudonyms and the tickets of unsent answers all depend on it.
            store_secret_key(settings.DATA_FOLDER, manifest.secret_key)
            media.delete(OWNER)  # the secret key has changed
    if behind:
        migrate()
    return manifest


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except (DataError, IntegrityError, ValidationError) as error:
        raise BadInput(f"This database refuses a row of {path.name}: {error}") from error
    except MALFORMED as error:
        raise BadInput(f"{path.name} is not a backup as Tercet writes them: {error}") from error


def _require_no_work() -> None:
    if tables.hold_work():
        raise BadInput(
            "This site already has people or projects, and a restore would replace them. "
            "Set TERCET_DATA to a new folder, and DATABASE_URL, if you use it, to a new database."
        )


def _is_older(manifest: Manifest) -> bool:
    theirs, ours = set(map(tuple, manifest.migrations)), set(MigrationLoader(None).disk_migrations)
    if not theirs <= ours:
        raise BadInput(
            f"This backup was made by a later Tercet ({manifest.version}). Upgrade this one first."
        )
    return theirs != ours


@contextmanager
def _storing_files(mark: str) -> Iterator[None]:
    """Leaves the storage empty if the block fails without having filled the tables."""
    if not media.exists(mark) and any(name != OWNER for name in media.names()):
        raise BadInput(
            f"There are files in {media} already, and a restore could overwrite them. "
            "Set TERCET_DATA to a new folder, or TERCET_BUCKET to a new bucket or prefix."
        )
    media.save(mark, ContentFile(b""))
    try:
        yield
    except BaseException:
        with suppress(OSError, DatabaseError):
            if not tables.hold_work():
                for name in media.names():
                    if name not in (OWNER, mark):
                        media.delete(name)
                media.delete(mark)
        raise
    media.delete(mark)


def _empty_tables(manifest: Manifest, behind: bool) -> Apps:
    """Gives the tables the shape that they had in the backup. Returns the models of that time."""
    then = apps
    if behind:
        cascade = "" if connection.vendor == "sqlite" else " CASCADE"
        _on_each_table(apps, "DROP TABLE {}" + cascade)
        MigrationExecutor(connection).recorder.flush()
        executor = MigrationExecutor(connection)
        applied = set(map(tuple, manifest.migrations))
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        steps = [(step, False) for step, _ in plan if (step.app_label, step.name) in applied]
        then = executor.migrate(None, plan=steps).apps
    _on_each_table(then, "DELETE FROM {}")  # migrating makes permissions, with other ids than the backup's
    return then


def _on_each_table(registry: Apps, statement: str) -> None:
    with connection.cursor() as cursor:
        for model in tables.models_in(registry):
            cursor.execute(statement.format(connection.ops.quote_name(model._meta.db_table)))


def _load(path: Path, manifest: Manifest, then: Apps, progress: Progress) -> Iterator[Callable[[], object]]:
    """Loads rows and large files as they come. Small files are left to the caller, who can overlap them."""
    models = {model._meta.label: model for model in tables.models_in(then)}
    for name, size, content in members(path, progress):
        if name.startswith(TABLES):
            label = name.split("/")[1]
            tables.load(models[label], manifest.fields[label], content.read())
        elif name.startswith(MEDIA) and size > BLOCK_BYTES:
            media.save(name.removeprefix(MEDIA), File(content))
        elif name.startswith(MEDIA):
            yield partial(media.save, name.removeprefix(MEDIA), ContentFile(content.read()))


def _take_up_work(manifest: Manifest, then: Apps) -> None:
    for model in tables.models_in(then):
        if model._meta.label in manifest.last_ids:
            tables.continue_ids(model, manifest.last_ids[model._meta.label])
    then.get_model("jobs.Job")._base_manager.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED)
