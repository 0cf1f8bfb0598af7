"""Where a movie's footage is kept. All of it lies under one folder of the media storage."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from django.core.files.storage import default_storage

from movies.models import Movie

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MOVIES = "movies"


def folder_name(movie_id: int) -> str:
    return f"{MOVIES}/{movie_id}"


def source_name(movie_id: int) -> str:
    return f"{folder_name(movie_id)}/source"


def still_name(movie_id: int, time_ms: int) -> str:
    return f"{folder_name(movie_id)}/stills/{time_ms}.jpg"


def part_name(movie_id: int, index: int) -> str:
    return f"{folder_name(movie_id)}/parts/{index}.mp4"


def read_still(movie_id: int, time_ms: int) -> "NDArray[np.uint8]":
    """The still as RGB."""
    import numpy as np
    from PIL import Image

    with default_storage.open(still_name(movie_id, time_ms)) as file:
        return np.array(Image.open(file).convert("RGB"))


@contextmanager
def open_parts(movie: Movie, start_ms: int, end_ms: int) -> Iterator[list[tuple[int, Any]]]:
    """The proxy over a span, as `movies.clips` takes it."""
    parts = movie.parts.filter(start_ms__lte=end_ms, end_ms__gt=start_ms).order_by("index")
    with ExitStack() as stack:
        yield [
            (part.start_ms, stack.enter_context(default_storage.open(part_name(movie.pk, part.index))))
            for part in parts
        ]
