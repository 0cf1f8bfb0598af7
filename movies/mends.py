"""Makes a movie's missing or damaged stills and parts again, from its source."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from django.conf import settings
from django.core.files.base import ContentFile
from django.utils import timezone

from core.errors import BadInput
from db.locks import site_lock
from jobs.attempts import OUTAGES, Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from movies.files import part_name, read_whole, source_name, still_name
from movies.models import Movie
from movies.plans import PART_MS, CutPlan
from movies.sources import SourceLost, has_source, source_is_intact, source_path
from movies.storage.files import media, overlapped

if TYPE_CHECKING:
    from movies import cutting

logger = logging.getLogger(__name__)

# A mend that failed is not tried for every request, since it reads all of the movie's files.
PAUSE_AFTER_FAILURE = timedelta(minutes=5)


@job_kind("Mend stills and clips", queue="media", priority=1)
def mend_movie(attempt: Attempt, movie_id: int) -> None:
    if movie := Movie.objects.filter(pk=movie_id).first():
        with _lock(movie):
            _mend(movie, attempt.report)


def mend_later(movie: Movie) -> bool:
    """Leaves it to a worker. False if a mend has just failed, or was cancelled."""
    job = mend_movie.jobs().filter(subject=movie.pk).first()
    rested = job and job.state == Job.State.FAILED and abs(timezone.now() - job.changed) > PAUSE_AFTER_FAILURE
    if job is None or job.state == Job.State.DONE or rested:
        mend_movie.enqueue(movie)
        return True
    return job.state in (Job.State.QUEUED, Job.State.RUNNING)


def mend_now(movie_id: int, name: str) -> bytes:
    """Mends the movie in this process, and returns the file that was wanted."""
    movie = Movie.objects.filter(pk=movie_id).first()
    if movie is None:
        raise FileNotFoundError("The movie has been deleted.")
    with _lock(movie):
        if content := read_whole(name):  # whoever held the lock has mended it
            return content
        try:
            _mend(movie)
        except SourceLost:
            _lost(movie)
    if content := read_whole(name):
        return content
    raise OSError(f"{name} is still damaged after being made again. Check {media}.")


def note_damage(movie: Movie) -> None:
    """The job mends it, or fails and so names the loss on the movie's page and in `tercet status`."""
    with suppress(*OUTAGES):  # on a full disk, the caller's own result matters more
        mend_later(movie)


def require_sources(movies: Sequence[Movie]) -> None:
    """A quick look, which reads through only those that have already given trouble."""
    troubled = set(_unfinished_mends())
    checks = (partial(source_is_intact if movie.pk in troubled else has_source, movie) for movie in movies)
    for movie, sound in zip(movies, overlapped(checks), strict=True):
        if not sound:
            _lost(movie)


def require_intact_source(movie: Movie) -> None:
    """A damaged one would decode all the same, to smeared or shifted pictures."""
    if not source_is_intact(movie):
        _lost(movie)


def restore_source(movie: Movie, path: Path, disposable: bool = False) -> bool:
    """Stores the movie's own file again, unless the stored one is sound."""
    name = source_name(movie.pk)
    if has_source(movie) and media.size(name) == path.stat().st_size:
        # Reading it through would download a whole folder each time that one new video is added from it.
        trusted = settings.BUCKET and movie.pk not in _unfinished_mends()
        if trusted or source_is_intact(movie):
            return False
    with _lock(movie):  # so that a mend that is about to fail does so first
        media.put(name, path, disposable)
    mend_movie.jobs().filter(subject=movie.pk, state=Job.State.CANCELLED).delete()
    mend_movie.enqueue(movie)
    return True


def _lock(movie: Movie) -> AbstractContextManager[None]:
    return site_lock(f"mend {movie.pk}")


def _lost(movie: Movie) -> NoReturn:
    note_damage(movie)
    raise SourceLost(movie)


def _unfinished_mends() -> list[int]:
    return list(mend_movie.jobs().exclude(state=Job.State.DONE).values_list("subject", flat=True))


def _mend(movie: Movie, report: Callable[[float], None] = lambda share: None) -> None:
    """Looks at every file of the movie: a power cut damages many, and the source is costly to fetch."""
    times = tuple(movie.keyframes.filter(has_still=True).values_list("time_ms", flat=True))
    plan = CutPlan(movie.interval_ms, movie.segment_ms, movie.window, times)
    part_of = {part_name(movie.pk, index): index for index in movie.parts.values_list("index", flat=True)}
    part_of |= {still_name(movie.pk, time_ms): (time_ms - plan.start_ms) // PART_MS for time_ms in times}
    contents = overlapped(partial(read_whole, name) for name in part_of)
    damaged = {name for name, content in zip(part_of, contents, strict=True) if content is None}
    indices = sorted({part_of[name] for name in damaged})
    with source_path(movie, verified=True) as path:  # any other file could give other pictures
        for done, part in enumerate(_cut_again(path, plan, indices), 1):
            files = {still_name(movie.pk, still.time_ms): still.jpeg for still in part.stills}
            files[part_name(movie.pk, part.index)] = part.proxy
            for name in damaged & files.keys():
                media.save(name, ContentFile(files[name]))
                damaged.remove(name)
            report(done / len(indices))
    if damaged:
        raise BadInput(f"The video of {movie} no longer gives {min(damaged)}.")
    if indices:
        logger.warning("Stills or parts of %s were missing or damaged, and have been made again.", movie)


def _cut_again(path: Path, plan: CutPlan, indices: list[int]) -> Iterator["cutting.Part"]:
    """A resumed cut gives the pictures that the first one did. Adjacent parts share a pass."""
    from movies.cutting import cut

    for _, numbered in groupby(enumerate(indices), lambda item: item[1] - item[0]):
        run = [index for _, index in numbered]
        yield from (part for _, part in zip(run, cut(path, plan, run[0], again=True), strict=False))
