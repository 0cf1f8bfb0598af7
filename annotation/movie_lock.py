"""A movie has one lock. Every change to its keyframes, boxes, rounds or answers is made in `changing`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db.models import F, QuerySet

from annotation.models import Summary
from core.errors import BadInput
from db.transactions import in_turn
from jobs.attempts import Attempt, Superseded
from movies.models import LockedMovie, Movie


class MovieGone(Superseded, BadInput):
    """It ends a job quietly, and a request with its message."""

    def __init__(self) -> None:
        super().__init__("The movie has been deleted.")


@contextmanager
def locked(movie_id: int, durable: bool = True) -> Iterator[Movie]:
    """A transaction in which nobody changes the movie: enough to lease its rounds."""
    with in_turn(durable):
        movie = _lock(Movie.objects.filter(pk=movie_id)).first()
        if movie is None:
            raise MovieGone
        yield movie


@contextmanager
def changing(movie_id: int, attempt: Attempt | None = None) -> Iterator[LockedMovie]:
    """A transaction that locks the movie and outdates its summary. A job gives its attempt."""
    with in_turn(), attempt.writing() if attempt else nullcontext():
        movies = lock_for_change(Movie.objects.filter(pk=movie_id))
        if not movies:
            raise MovieGone
        yield movies[0]


def lock_for_change(movies: QuerySet[Movie]) -> list[LockedMovie]:
    """As `changing`, for several movies and until the caller's own transaction ends."""
    found = [LockedMovie(movie) for movie in _lock(movies)]
    Summary.objects.filter(movie__in=found).update(changes=F("changes") + 1)
    return found


def _lock(movies: QuerySet[Movie]) -> QuerySet[Movie]:
    # Locking the key too would block inserting rows that point at the movie, and deadlock with whoever does.
    # The project is read afterwards, as a join would give its settings as they were before the wait.
    return movies.select_for_update(no_key=True, of=["self"]).order_by("pk")
