"""Videos that arrive in pieces, and carry on from where a dropped connection left them."""

import os
import re
import shutil
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db.models import F, Sum
from django.db.models.functions import Greatest
from django.utils import timezone

from core.errors import BadInput
from db.locks import site_lock
from movies.models import Movie, Split
from movies.new_movie import AlreadyAdded, Placement
from movies.plans import CutPlan
from movies.splits import split_for
from movies.video_paths import examine
from movies.windows import parse_window
from pipeline.ingest.intake import add_movie
from pipeline.models import UPLOADS, Upload

GB = 10**9
MOST_BYTES = 200 * GB
SPARE_BYTES = GB // 2  # kept free, so that an upload never stops answers from being saved
KEPT = timedelta(days=3)
BLOCK_BYTES = 2**20
PLACEMENT = ["split", "group", "window"]


def begin(wanted: Upload) -> Upload:
    """Saves a new upload, or returns the unfinished one of the same file."""
    discard_abandoned()
    wanted.file_name = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", wanted.file_name).rstrip(". ")
    if not 0 < len(wanted.file_name.encode()) <= 255:
        raise BadInput("A file's name must be 1 to 255 bytes long.")
    if not wanted.size:
        raise BadInput(f"{wanted.file_name} is empty.")
    if wanted.size > MOST_BYTES:
        raise BadInput(f"{wanted.file_name} is larger than the limit of {MOST_BYTES // GB} GB.")
    project, placement = wanted.project, _placement(wanted)
    CutPlan(project.interval_ms, project.segment_ms, placement.window)  # refuses a window that is too short
    split_for(project, placement.group, placement.split)

    same = {name: getattr(wanted, name) for name in ("user", "file_name", "size", "fingerprint")}
    upload = project.uploads.filter(movie=None, **same).exclude(fingerprint="").first()
    if upload and not _intact(upload):
        discard(upload)
        upload = None
    if upload is None:
        _require_room(wanted, wanted.size + _bytes_on_their_way())
        wanted.save()
        wanted.folder.mkdir(mode=0o700, parents=True)
        _path(wanted).touch(mode=0o600)
        return wanted
    if placement != Placement():  # a reloaded page has forgotten what was chosen
        upload.split, upload.group, upload.window = wanted.split, wanted.group, wanted.window
    upload.save(update_fields=[*PLACEMENT, "changed"])
    return upload


def receive(upload: Upload, offset: int, length: int, stream: IO[bytes]) -> None:
    """Each piece is written at its own place, so one that is repeated, or overtaken, does no harm."""
    if upload.movie_id:
        raise BadInput(f"{upload.file_name} has already been added.")
    _require_intact(upload)
    if offset > upload.received:
        raise BadInput(f"Only {upload.received} bytes have arrived. Carry on from that offset.")
    if offset + length > upload.size:
        raise BadInput(f"This piece runs past the {upload.size} bytes that were announced.")
    _require_room(upload, length)
    with _path(upload).open("r+b") as file:
        file.seek(offset)
        try:
            shutil.copyfileobj(stream, file, BLOCK_BYTES)
        finally:
            file.flush()
            os.fsync(file.fileno())
            Upload.objects.filter(pk=upload.pk).update(
                received=Greatest("received", file.tell()), changed=timezone.now()
            )
            upload.received = max(upload.received, file.tell())


def finish(upload: Upload) -> Movie:
    """Makes the movie. The bytes are kept if only the split, group or window is at fault."""
    with site_lock(f"upload {upload.pk}"):
        upload = Upload.objects.filter(pk=upload.pk).first() or upload
        if upload.movie:
            return upload.movie
        _require_intact(upload)
        if upload.received < upload.size:
            raise BadInput(f"Only {upload.received} of the {upload.size} bytes have arrived.")
        try:
            examine(_path(upload))
        except BadInput:
            discard(upload)
            raise
        try:
            upload.movie = add_movie(upload.project, _path(upload), _placement(upload), move=True)
        except AlreadyAdded:
            discard(upload)
            raise
        except BadInput:
            Upload.objects.filter(pk=upload.pk).update(**dict.fromkeys(PLACEMENT, ""))
            raise
        Upload.objects.filter(pk=upload.pk).update(movie=upload.movie)
        shutil.rmtree(upload.folder, ignore_errors=True)
        return upload.movie


def discard(upload: Upload) -> None:
    shutil.rmtree(upload.folder, ignore_errors=True)
    Upload.objects.filter(pk=upload.pk).delete()


def discard_abandoned() -> None:
    for upload in Upload.objects.filter(changed__lt=timezone.now() - KEPT):
        discard(upload)
    # Its row was deleted on another machine, or by a process that was then killed.
    folders = list(Path(settings.MEDIA_ROOT, UPLOADS).glob("*/"))
    if folders:
        for folder in set(folders) - {upload.folder for upload in Upload.objects.filter(movie=None)}:
            shutil.rmtree(folder, ignore_errors=True)


def _path(upload: Upload) -> Path:
    return upload.folder / upload.file_name


def _intact(upload: Upload) -> bool:
    """A row can outlast its bytes, as when a backup is restored."""
    return _path(upload).exists() and _path(upload).stat().st_size >= upload.received


def _require_intact(upload: Upload) -> None:
    if not _intact(upload):
        raise BadInput(f"What had arrived of {upload.file_name} is gone. Upload it again.")


def _placement(upload: Upload) -> Placement:
    window = parse_window(upload.window) if upload.window else None
    return Placement(Split(upload.split) if upload.split else None, upload.group, window)


def _bytes_on_their_way() -> int:
    under_way = Upload.objects.filter(changed__gt=timezone.now() - timedelta(minutes=10))
    return under_way.aggregate(left=Sum(F("size") - F("received"), default=0))["left"]


def _require_room(upload: Upload, needed: int) -> None:
    media = Path(settings.MEDIA_ROOT)
    media.mkdir(mode=0o700, parents=True, exist_ok=True)
    free = shutil.disk_usage(media).free
    if free < needed + SPARE_BYTES:
        raise BadInput(
            f"The server's disk has {free / GB:.1f} GB free, and taking {upload.file_name} "
            f"needs {(needed + SPARE_BYTES) / GB:.1f} GB. Make room, and try again."
        )
