"""Takes a video file into a project."""

import hashlib
import itertools
import re
import shutil
import time
import unicodedata
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage
from django.db import transaction

from formats.errors import BadInput
from movies.files import source_path
from movies.models import Movie, Split
from movies.plans import CutPlan
from movies.splits import split_for
from movies.windows import clock
from projects.models import Project

if TYPE_CHECKING:
    from movies.probing import VideoInfo

# A copy that has not grown for this long was left by a process that was killed.
ABANDONED_SECONDS = 24 * 3600


class AlreadyAdded(BadInput):
    pass


@dataclass(frozen=True)
class Placement:
    """Where a new movie goes. With no split, it joins its group's, or else training."""

    split: Split | None = None
    group: str = ""
    window: tuple[int, int] | None = None


def video_id(file_name: str) -> str:
    """The file's stem, less anything that would break a CSV row, a frame list or a path."""
    stem = unicodedata.normalize("NFC", Path(file_name).stem)
    return re.sub(r"[^\w.-]+", "_", stem).strip(".")[:150] or "movie"


def examine(path: Path) -> "VideoInfo":
    from movies.probing import probe

    try:
        return probe(path)
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from error


def check_placement(project: Project, path: Path, info: "VideoInfo", placement: Placement) -> None:
    if placement.window:
        plan = CutPlan(project.interval_ms, project.segment_ms, placement.window)
        if info.duration_ms and not len(plan.keyframes(0, info.duration_ms)):
            raise BadInput(f"{path.name} ends at {clock(info.duration_ms)}, too early for the window.")
    if len(placement.group) > 100:
        raise BadInput("A group's name is at most 100 characters.")
    split_for(project, placement.group, placement.split)


def store_movie(
    project: Project, path: Path, placement: Placement, then: Callable[[Movie], None], move: bool = False
) -> Movie:
    """Takes the file in, and calls `then` in the same transaction. Imported labels find it by name."""
    info = examine(path)
    check_placement(project, path, info, placement)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    _refuse_repeat(project, path, sha256)

    with nullcontext(path) if move else _copied(path) as incoming, transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        _refuse_repeat(project, path, sha256)
        movie = _movie_named_for(project, path, placement)
        movie.file_name, movie.sha256 = path.name.encode(errors="replace").decode()[:255], sha256
        movie.width, movie.height = info.width, info.height
        movie.fps, movie.duration_ms = info.fps, info.duration_ms
        movie.window_start_ms, movie.window_end_ms = placement.window or (None, None)
        movie.save()
        then(movie)
        source_path(movie).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(incoming, source_path(movie))
    return movie


@contextmanager
def _copied(path: Path) -> Iterator[Path]:
    """A copy in the storage, which a transaction need only rename: copying would block annotators' saves."""
    folder = Path(default_storage.path("incoming"))
    folder.mkdir(parents=True, exist_ok=True)
    for other in folder.iterdir():
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                other.unlink()
    copy = folder / str(uuid.uuid4())
    try:
        yield shutil.copyfile(path, copy)
    finally:
        copy.unlink(missing_ok=True)


def _refuse_repeat(project: Project, path: Path, sha256: str) -> None:
    if twin := project.movies.filter(sha256=sha256).first():
        raise AlreadyAdded(f"{path.name} is already in {project}, as {twin.name}.")


def _movie_named_for(project: Project, path: Path, placement: Placement) -> Movie:
    stem = video_id(path.name)
    # Labels may also name a video by its whole file name, or by a stem that `video_id` would shorten.
    awaited = project.movies.filter(name__in=[stem, path.stem, video_id(f"{path.name}.mp4")], sha256="")
    if waiting := awaited.select_for_update().order_by("name").first():
        waiting.group = placement.group or waiting.group
        if placement.split and placement.split != waiting.split:
            raise BadInput(f"The labels imported for {stem} are in the {waiting.split} split.")
        waiting.split = split_for(project, waiting.group, Split(waiting.split))
        return waiting
    taken = {
        name.casefold()
        for name in project.movies.filter(name__istartswith=stem).values_list("name", flat=True)
    }
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return Movie(
        project=project,
        name=next(name for name in names if name.casefold() not in taken),
        split=split_for(project, placement.group, placement.split),
        group=placement.group,
        interval_ms=project.interval_ms,
        segment_ms=project.segment_ms,
    )
