"""Backs a site up while people work."""

import io
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from formats.errors import BadInput
from movies.files import MOVIES, folder_name, source_name
from movies.models import Movie, Removal
from movies.storage.files import OWNER, check_storage, media
from movies.storage.locks import site_lock
from movies.storage.removals import BACKUP
from pipeline.models import UPLOADS, Upload
from releases.models import Release
from releases.snapshot import one_instant
from tercet.backups import tables
from tercet.backups.archive import MEDIA, TABLES, Manifest, Progress, Writer, writing
from tercet.backups.overlapping import overlapped

# Their files are not backed up.
LEFT_OUT = (Upload, Removal)
# A folder of this name, at any depth, holds only what can be made again.
CACHE = "cache"


@dataclass(frozen=True)
class Wanted:
    """The files that go with a snapshot of the tables."""

    movie_folders: set[str]
    removed: set[str]
    essential: dict[str, str]  # by name, what it is to a user

    def __contains__(self, name: str) -> bool:
        *folders, _ = parts = PurePosixPath(name).parts
        if name == OWNER or parts[0] == UPLOADS or CACHE in folders:
            return False
        if parts[0] == MOVIES and "/".join(parts[:2]) not in self.movie_folders:
            return False
        within = ("/".join(folders[:depth]) + "/" for depth in range(1, len(parts)))
        return name not in self.removed and self.removed.isdisjoint(within)


def back_up(path: Path, progress: Progress = lambda size: None) -> list[str]:
    """Returns what the site should have had in its storage, and did not."""
    if not tables.hold_work():
        raise BadInput(f"The site in {settings.DATA_FOLDER} is empty. Check TERCET_DATA and DATABASE_URL.")
    check_storage()
    with site_lock(BACKUP), writing(path, progress) as archive:
        # Files are stored before the rows that refer to them, and none is removed while the lock is held.
        with one_instant():
            _add_tables(archive)
            wanted = _wanted_now()
        missing = _add_files(archive, wanted)
        if missing and len(missing) == len(wanted.essential) and path.exists():
            raise BadInput(
                f"None of the site's videos is in {media}, so {path.name} was kept as it was. "
                "Set TERCET_DATA and TERCET_BUCKET as they are for the site, or choose another name."
            )
        return missing


def _add_tables(archive: Writer) -> None:
    loader = MigrationLoader(connection)
    ours = {key for key in loader.applied_migrations if key[0] in loader.migrated_apps}
    if not ours <= set(loader.disk_migrations):
        raise BadInput("A later Tercet has upgraded this database. Back it up with that version.")
    models = [model for model in tables.models_in(apps) if model not in LEFT_OUT]
    archive.begin(
        Manifest(
            version=version("tercet"),
            created=timezone.now().isoformat(timespec="seconds"),
            secret_key=settings.SECRET_KEY,
            migrations=sorted(map(list, ours)),
            fields={model._meta.label: tables.field_names(model) for model in models},
            last_ids={model._meta.label: tables.last_id(model) for model in models},
        )
    )
    for model in models:
        for number, piece in enumerate(tables.pieces(model)):
            archive.add(f"{TABLES}{model._meta.label}/{number}.json.gz", io.BytesIO(piece))


def _wanted_now() -> Wanted:
    filmed = Movie.objects.exclude(sha256="").values_list("pk", "name")
    essential = {source_name(movie_id): f"the video of {name}" for movie_id, name in filmed}
    essential |= {release.file_name: f"the release {release}" for release in Release.objects.frozen()}
    return Wanted(
        movie_folders=set(map(folder_name, Movie.objects.values_list("pk", flat=True))),
        removed=set(Removal.objects.values_list("name", flat=True)),
        essential=essential,
    )


def _add_files(archive: Writer, wanted: Wanted) -> list[str]:
    missing = dict(wanted.essential)
    for name, file in overlapped(partial(_opened, name) for name in media.names() if name in wanted):
        if file is not None:
            with file:
                archive.add(MEDIA + name, file)
            missing.pop(name, None)
    return list(missing.values())


def _opened(name: str) -> tuple[str, Any]:
    try:
        return name, media.open(name)
    except FileNotFoundError:  # since it was listed
        return name, None
