"""A movie's source: the stored copy of its video, from which all else can be made again."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.errors import BadInput
from movies.files import source_name
from movies.models import Movie
from movies.storage.files import has_file, media


class SourceLost(BadInput):
    def __init__(self, movie: Movie) -> None:
        super().__init__(
            f"The stored video of {movie} is missing or damaged. "
            f"Add {movie.file_name or 'it'} to {movie.project.slug} again to restore it."
        )


def has_source(movie: Movie) -> bool:
    return has_file(source_name(movie.pk))


def source_is_intact(movie: Movie) -> bool:
    """Reads all of it."""
    if not has_source(movie):
        return False
    with media.open(source_name(movie.pk)) as file:
        return _matches(movie, file)


@contextmanager
def source_path(movie: Movie, verified: bool = False) -> Iterator[Path]:
    """Unless `verified`, it is compared with its checksum only once it turns out to be unreadable."""
    if not has_source(movie):
        raise SourceLost(movie)
    with media.local_copy(source_name(movie.pk)) as path:
        if verified:
            _verify(movie, path)
        try:
            yield path
        except BadInput:
            _verify(movie, path)
            raise


def _verify(movie: Movie, path: Path) -> None:
    with path.open("rb") as file:
        if not _matches(movie, file):
            raise SourceLost(movie)


def _matches(movie: Movie, file: Any) -> bool:
    return hashlib.file_digest(file, "sha256").hexdigest() == movie.sha256
