"""Backs a site up while people work."""

import io
import json
import tarfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Count
from django.utils import timezone

from core.errors import BadInput
from db.locks import site_lock
from movies.files import MOVIES, folder_name, read_whole, source_name
from movies.mends import note_damage
from movies.models import Keyframe, Movie, Part, Removal
from movies.storage.files import OWNER, check_storage, media, overlapped
from movies.storage.removals import BACKUP
from pipeline.models import UPLOADS, Upload
from releases.snapshot import one_instant
from tercet.backups import tables
from tercet.backups.archive import MANIFEST, MEDIA, TABLES, Manifest, Progress, Writer, members, writing
from tercet.backups.losses import Essential, essential_files, titles

# Their files are not backed up.
LEFT_OUT = (Upload, Removal)
# A folder of this name, at any depth, holds only what can be made again.
CACHE = "cache"
CUT_FOLDERS = ("stills", "parts")


@dataclass(frozen=True)
class Wanted:
    """The files that go with a snapshot of the tables."""

    movie_folders: set[str]
    removed: set[str]
    essential: dict[str, Essential]
    cut_files: Counter[str]  # how many stills and parts each movie's folder should hold

    def __contains__(self, name: str) -> bool:
        *folders, _ = parts = PurePosixPath(name).parts
        if name == OWNER or parts[0] == UPLOADS or CACHE in folders:
            return False
        if parts[0] == MOVIES and "/".join(parts[:2]) not in self.movie_folders:
            return False
        within = ("/".join(folders[:depth]) + "/" for depth in range(1, len(parts)))
        return name not in self.removed and self.removed.isdisjoint(within)


@dataclass(frozen=True)
class Faults:
    """What the site should have had in its storage, and did not have whole."""

    lost: list[str]  # as a user would name them
    rescued: list[str]  # lost too, but taken from the backup that was replaced
    mendable: list[Movie]  # with stills or parts that its video can give again


def back_up(path: Path, progress: Progress = lambda size: None) -> Faults:
    if not tables.hold_work():
        raise BadInput(f"The site in {settings.DATA_FOLDER} is empty. Check TERCET_DATA and DATABASE_URL.")
    check_storage()
    with site_lock(BACKUP), writing(path, progress) as archive:
        # Files are stored before the rows that refer to them, and none is removed while the lock is held.
        with one_instant():
            _add_tables(archive)
            wanted = _wanted_now()
        lost, incomplete = _add_files(archive, wanted)
        if lost and len(lost) == len(wanted.essential) and path.exists():
            raise BadInput(
                f"None of the site's videos is in {media}, so {path.name} was kept as it was. "
                "Set TERCET_DATA and TERCET_BUCKET as they are for the site, or choose another name."
            )
        rescued = _add_from_earlier(archive, path, lost) if lost and path.exists() else set()
        for name in lost.keys() - rescued:  # a damaged copy is better than none
            if file := _opened(name)[1]:
                with file:
                    archive.add(MEDIA + name, file)
    mendable = []
    for movie in Movie.objects.exclude(sha256="").order_by("pk"):
        if source_name(movie.pk) in lost:
            note_damage(movie)
        elif folder_name(movie.pk) in incomplete:
            note_damage(movie)
            mendable.append(movie)
    return Faults(
        lost=titles(file for name, file in lost.items() if name not in rescued),
        rescued=titles(file for name, file in lost.items() if name in rescued),
        mendable=mendable,
    )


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
    cut_files = Counter[str]()
    for rows in (Keyframe.objects.filter(has_still=True), Part.objects.all()):
        counts = rows.values_list("movie").annotate(Count("pk"))
        cut_files.update({folder_name(movie_id): count for movie_id, count in counts})
    return Wanted(
        movie_folders=set(map(folder_name, Movie.objects.values_list("pk", flat=True))),
        removed=set(Removal.objects.values_list("name", flat=True)),
        essential=essential_files(),
        cut_files=cut_files,
    )


def _add_files(archive: Writer, wanted: Wanted) -> tuple[dict[str, Essential], Counter[str]]:
    """Returns the essential files that were not whole, and how many stills and parts each folder lacked."""
    lost, whole = dict(wanted.essential), Counter[str]()
    for name, file in overlapped(partial(_opened, name) for name in media.names() if name in wanted):
        if file is None:
            continue
        with file:
            if name not in lost:
                archive.add(MEDIA + name, file)
            elif _add_if_whole(archive, name, file, lost[name]):
                del lost[name]
        if folder := _cut_from(name):
            whole[folder] += 1
    return lost, wanted.cut_files - whole


def _add_from_earlier(archive: Writer, earlier: Path, lost: dict[str, Essential]) -> set[str]:
    """The backup that is about to be replaced may hold the only copies. Returns the names of those found."""
    found, is_ours = set(), False
    with suppress(tarfile.TarError, ValueError):  # what comes before any damage is still worth having
        for member, _, content in members(earlier, lambda size: None):
            if member == MANIFEST:
                is_ours = json.load(content)["secret_key"] == settings.SECRET_KEY
            name = member.removeprefix(MEDIA)
            # Another site numbers its files alike.
            is_wanted = name in lost and (is_ours or lost[name].sha256)
            if is_wanted and _add_if_whole(archive, name, content, lost[name]):
                found.add(name)
    return found


def _add_if_whole(archive: Writer, name: str, file: Any, essential: Essential) -> bool:
    def is_whole(sha256: str) -> bool:
        return bool(file.tell()) and essential.sha256 in ("", sha256) and _opens(name, file)

    return archive.add_if(MEDIA + name, file, is_whole)


def _opens(name: str, file: Any) -> bool:
    """A release is a zip file, which has checksums of its own."""
    try:
        return not name.endswith(".zip") or ZipFile(file).testzip() is None
    except (BadZipFile, EOFError):
        return False


def _cut_from(name: str) -> str:
    """The movie's folder, if this is a still or a part."""
    parts = name.split("/")
    return "/".join(parts[:2]) if len(parts) == 4 and parts[0] == MOVIES and parts[2] in CUT_FOLDERS else ""


def _opened(name: str) -> tuple[str, Any]:
    """A damaged still or part is left out, since nothing would ever show it."""
    if _cut_from(name):
        content = read_whole(name)
        return name, content and io.BytesIO(content)
    try:
        return name, media.open(name)
    except FileNotFoundError:  # since it was listed
        return name, None
