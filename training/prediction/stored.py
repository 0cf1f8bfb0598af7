"""Keeps a prediction's files in the media storage, and serves them.

Each is kept in pieces, so that answering a byte range reads one piece, from a disk or from a bucket alike.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponseBase, StreamingHttpResponse

from movies.models import Keyframe, Movie
from movies.ranges import ACCEPTED, range_response
from releases.exports.downloads import attachment
from training.models import Prediction
from training.prediction.names import CONTENT_TYPES, VIDEO

# Also the longest answer to a range, so that a paused player holds none of the site's threads.
PIECE_BYTES = 2**20


def store(prediction: Prediction, file: Path, still_wanted: Callable[[], object]) -> int:
    """Returns its size."""
    with file.open("rb") as source:
        for index, piece in enumerate(iter(partial(source.read, PIECE_BYTES), b"")):
            still_wanted()
            default_storage.save(_piece_name(prediction, file.name, index), ContentFile(piece))
    return file.stat().st_size


def withheld_times(movie: Movie) -> list[int]:
    withheld = movie.keyframes.exclude(status=Keyframe.Status.OPEN).order_by("time_ms")
    return list(withheld.values_list("time_ms", flat=True))


def shows_withheld(prediction: Prediction) -> bool:
    """Whether a keyframe has been flagged or excluded since its video was drawn."""
    return not set(withheld_times(prediction.movie)) <= set(prediction.withheld_ms)


def serve(prediction: Prediction, name: str, user: User | AnonymousUser, byte_range: str) -> HttpResponseBase:
    """For someone who may use the project's dataset."""
    if name not in prediction.sizes:
        raise Http404("There is no such file yet.")
    if name == VIDEO and not user.is_superuser and shows_withheld(prediction):
        raise PermissionDenied("This video shows a keyframe that has since been flagged or excluded.")
    size = prediction.sizes[name]
    headers = attachment(f"{prediction.movie}-run{prediction.run_id}-{name}")
    headers |= {"Content-Type": CONTENT_TYPES[name], **ACCEPTED}
    part = range_response(byte_range, size, partial(_within_piece, prediction, name), headers)
    return part or StreamingHttpResponse(
        _pieces(prediction, name), headers=headers | {"Content-Length": size}
    )


def content_of(prediction: Prediction, name: str) -> bytes:
    return b"".join(_pieces(prediction, name))


def piece_names(prediction: Prediction, name: str) -> list[str]:
    return [_piece_name(prediction, name, index) for index in _piece_indexes(prediction, name)]


def _piece_indexes(prediction: Prediction, name: str) -> range:
    return range(-(-prediction.sizes[name] // PIECE_BYTES))


def _within_piece(prediction: Prediction, name: str, start: int, end: int) -> bytes:
    index, offset = divmod(start, PIECE_BYTES)
    return _piece(prediction, name, index)[offset : offset + end - start]


def _pieces(prediction: Prediction, name: str) -> Iterator[bytes]:
    for index in _piece_indexes(prediction, name):
        yield _piece(prediction, name, index)


def _piece(prediction: Prediction, name: str, index: int) -> bytes:
    with default_storage.open(_piece_name(prediction, name, index)) as file:
        return file.read()


def _piece_name(prediction: Prediction, name: str, index: int) -> str:
    return f"{prediction.folder}/{name}.{index}"
