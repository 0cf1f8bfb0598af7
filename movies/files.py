"""Where a movie's footage is kept. All of it lies under one folder of the media storage."""

import errno
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from movies.models import Movie, Part
from movies.storage.files import media
from movies.video.checksums import is_whole

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from movies.decoding import Frame

MOVIES = "movies"


def folder_name(movie_id: int) -> str:
    return f"{MOVIES}/{movie_id}"


def source_name(movie_id: int) -> str:
    return f"{folder_name(movie_id)}/source"


def still_name(movie_id: int, time_ms: int) -> str:
    return f"{folder_name(movie_id)}/stills/{time_ms}.jpg"


def part_name(movie_id: int, index: int) -> str:
    return f"{folder_name(movie_id)}/parts/{index}.mp4"


def read_whole(name: str) -> bytes | None:
    """A still or a part, or None if it is missing or damaged."""
    try:
        with media.open(name) as file:
            content = file.read()
    except OSError as error:
        if isinstance(error, FileNotFoundError) or error.errno == errno.EIO:  # the last is a bad sector
            return None
        raise
    return content if is_whole(content) else None


def read_still(movie_id: int, time_ms: int) -> "NDArray[np.uint8]":
    """The still as RGB. For jobs: it waits for a mend if need be."""
    import numpy as np
    from PIL import Image

    return np.array(Image.open(_mended(movie_id, still_name(movie_id, time_ms))).convert("RGB"))


def parts_over(movie: Movie, start_ms: int, end_ms: int) -> list[Part]:
    return list(movie.parts.filter(start_ms__lt=end_ms, end_ms__gt=start_ms).order_by("index"))


def read_frames(
    parts: Iterable[Part], start_ms: int, end_ms: int, short_side: int | None = None
) -> Iterator["Frame"]:
    """The proxy's frames in [start_ms, end_ms). For jobs: it waits for a mend if need be."""
    from movies.clips import proxy_frames

    for part in read_parts(parts, start_ms, end_ms):
        yield from proxy_frames([part], start_ms, end_ms, short_side)


def read_parts(parts: Iterable[Part], start_ms: int, end_ms: int) -> Iterator[tuple[int, io.BytesIO]]:
    """The start and the proxy of each that overlaps [start_ms, end_ms). It waits for a mend if need be."""
    for part in parts:
        if part.start_ms < end_ms and start_ms < part.end_ms:
            yield part.start_ms, _mended(part.movie_id, part_name(part.movie_id, part.index))


def _mended(movie_id: int, name: str) -> io.BytesIO:
    from movies.mends import mend_now  # it imports this module

    return io.BytesIO(read_whole(name) or mend_now(movie_id, name))
