"""Takes a video file into a project."""

import hashlib
import itertools
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction

from core.errors import BadInput
from core.names import name_key
from db.bulk import unused_id
from db.locks import site_lock
from formats.video_ids import MovieIndex, video_id
from movies.files import folder_name, source_name
from movies.mends import restore_source
from movies.models import Movie, Removal, Split
from movies.plans import CutPlan
from movies.splits import split_for, stored_group
from movies.storage.files import media
from movies.storage.removals import provisionally
from movies.video_paths import examine
from movies.windows import clock
from projects.models import Project, lock_project

if TYPE_CHECKING:
    from movies.probing import VideoInfo


class AlreadyAdded(BadInput):
    def __init__(self, path: Path, movie: Movie) -> None:
        super().__init__(f"{path.name} is already in {movie.project}, as {movie.name}.")
        self.movie = movie


class _Overtaken(Exception):
    """While its file was being stored, the video came to belong to another movie."""


@dataclass(frozen=True)
class Placement:
    """Where a new movie goes. With no split, it joins its group's, or else training."""

    split: Split | None = None
    group: str = ""
    window: tuple[int, int] | None = None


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
    info = examine(path)  # afresh: a caller that checked a whole folder may have done so hours ago
    check_placement(project, path, info, placement)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    twin = project.movies.filter(sha256=sha256).first()
    if twin and restore_source(twin, path, disposable=move):
        with transaction.atomic():
            then(twin)  # its jobs may have failed for want of the file
        if move:
            path.unlink(missing_ok=True)
        return twin

    def record(movie_id: int, awaiting: int | None) -> Movie:
        if not lock_project(project.pk):
            raise BadInput(f"{project} has been deleted.")
        _refuse_repeat(project, path, sha256)
        movie = _movie_named_for(project, path, placement)
        if movie.pk != awaiting:
            raise _Overtaken
        movie.pk = movie_id
        movie.file_name, movie.sha256 = _file_name(path), sha256
        movie.width, movie.height = info.width, info.height
        movie.fps, movie.duration_ms = info.fps, info.duration_ms
        movie.window_start_ms, movie.window_end_ms = placement.window or (None, None)
        movie.save()
        then(movie)
        return movie

    while True:
        _refuse_repeat(project, path, sha256)
        with transaction.atomic():
            awaiting = _movie_named_for(project, path, placement).pk
            unnamed = Movie(project=project, name=uuid.uuid4().hex, interval_ms=0, segment_ms=0)
            movie_id = awaiting or unused_id(unnamed)
        with suppress(_Overtaken):
            return _store_file(movie_id, path, move, partial(record, movie_id, awaiting))


def _store_file(movie_id: int, path: Path, move: bool, record: Callable[[], Movie]) -> Movie:
    """The file goes first, outside the transaction, where copying it would block annotators' saves."""
    folder = f"{folder_name(movie_id)}/"
    with site_lock(folder):
        if Movie.objects.filter(pk=movie_id).exclude(sha256="").exists():
            raise _Overtaken
        if media.exists(source_name(movie_id)) and not Removal.objects.filter(name=folder).exists():
            raise BadInput(
                f"There is footage in {media} that this database does not know. Check DATABASE_URL."
            )
        with provisionally(folder) as removal:
            media.put(source_name(movie_id), path, disposable=move)
            with transaction.atomic():
                movie = record()
                removal.delete()
    if move:
        path.unlink(missing_ok=True)
    return movie


def _refuse_repeat(project: Project, path: Path, sha256: str) -> None:
    if twin := project.movies.filter(sha256=sha256).first():
        raise AlreadyAdded(path, twin)


def _movie_named_for(project: Project, path: Path, placement: Placement) -> Movie:
    group = stored_group(project, placement.group)
    if waiting := _movie_awaiting(project, path):
        waiting.group = group or waiting.group
        if placement.split and placement.split != waiting.split:
            raise BadInput(f"The labels imported for {waiting.name} are in the {waiting.split} split.")
        waiting.split = split_for(project, waiting.group, Split(waiting.split))
        return waiting
    stem, taken = video_id(path.name), set(map(name_key, project.movies.values_list("name", flat=True)))
    names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return Movie(
        project=project,
        name=next(name for name in names if name_key(name) not in taken),
        split=split_for(project, group, placement.split),
        group=group,
        interval_ms=project.interval_ms,
        segment_ms=project.segment_ms,
    )


def _movie_awaiting(project: Project, path: Path) -> Movie | None:
    """The movie whose imported labels name this file."""
    awaiting = project.movies.filter(sha256="")
    # Nearly always it is spelled exactly, which spares reading every name of a large import.
    candidates = awaiting.filter(name__in=[_file_name(path), Path(_file_name(path)).stem]) or awaiting
    name = MovieIndex(candidates.values_list("name", "file_name")).find(_file_name(path), path.suffix)
    return awaiting.select_for_update().filter(name=name).first() if name else None


def _file_name(path: Path) -> str:
    return path.name.encode(errors="replace").decode()[:255]
