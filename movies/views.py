"""Serves stills and clips, to members of the movie's project only."""

import io
from datetime import datetime
from functools import lru_cache, partial
from uuid import uuid4

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view, schema
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request

from movies.addresses import still_url, withheld_times
from movies.files import part_name, parts_over, read_whole, still_name
from movies.mends import mend_later
from movies.models import Keyframe, Movie
from movies.plans import MOST_KEYFRAMES
from movies.ranges import ACCEPTED, range_response
from movies.storage.files import overlapped
from projects.access import visible_projects

# A stored copy would outlast signing out, a removal and a flag. Pages keep what they need in memory.
PRIVATE = {"Cache-Control": "private, no-store"}
POSTER_SIZE = 192, 108  # twice what a list shows, for dense screens
KEPT_CLIPS = 16  # in each web process, and only in memory, so that deleting a movie leaves no file


class BeingMended(APIException):
    status_code = 503
    default_detail = "This footage is being made again. Try again in a moment."
    wait = 2  # seconds, for Retry-After


def whole_file(movie_id: int, name: str) -> bytes:
    if content := read_whole(name):
        return content
    if mend_later(get_object_or_404(Movie, pk=movie_id)):
        raise BeingMended
    raise NotFound("This footage is lost. An admin can see why on the movie's page.")


@api_view(["GET"])
@schema(None)
def still(request: Request, movie_id: int, time_ms: int) -> HttpResponse:
    if not _with_stills(request, movie_id).filter(time_ms=time_ms).exists():
        raise Http404
    jpeg = whole_file(movie_id, still_name(movie_id, time_ms))
    if "small" in request.query_params:
        jpeg = _poster(jpeg)
    return HttpResponse(jpeg, content_type="image/jpeg", headers=PRIVATE)


def _poster(jpeg: bytes) -> bytes:
    """Made each time, so that there is no second file to withhold or delete."""
    from PIL import Image, ImageOps

    picture, small = Image.open(io.BytesIO(jpeg)), io.BytesIO()
    picture.draft("RGB", POSTER_SIZE)  # decodes at as little as an eighth of the size
    ImageOps.fit(picture, POSTER_SIZE).save(small, "JPEG")
    return small.getvalue()


@api_view(["GET"])
@schema(None)
def stills(request: Request, movie_id: int, start_ms: int, end_ms: int) -> HttpResponse:
    """A task's worth of those in [start_ms, end_ms), as a form of files named by their addresses.

    One that is withheld or damaged is left out, and its own address says why.
    """
    within = _with_stills(request, movie_id).filter(time_ms__gte=start_ms, time_ms__lt=end_ms)
    times = list(within.order_by("time_ms").values_list("time_ms", flat=True)[: MOST_KEYFRAMES + 1])
    if not times:
        raise Http404
    jpegs = overlapped(partial(read_whole, still_name(movie_id, time)) for time in times)
    boundary, pieces = uuid4().hex, []
    for time, jpeg in zip(times, jpegs, strict=True):
        if jpeg:
            names = f'name="{still_url(movie_id, time)}"; filename="{time}.jpg"'
            head = (
                f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\nContent-Type: image/jpeg\r\n\r\n"
            )
            pieces += [head.encode(), jpeg, b"\r\n"]
    form = b"".join([*pieces, f"--{boundary}--\r\n".encode()])
    return HttpResponse(form, content_type=f"multipart/form-data; boundary={boundary}", headers=PRIVATE)


def _with_stills(request: Request, movie_id: int) -> QuerySet[Keyframe]:
    """The movie's keyframes whose stills the caller may see."""
    keyframes = Keyframe.objects.filter(movie=movie_id, has_still=True)
    if request.user.is_superuser:
        return keyframes
    return keyframes.filter(status=Keyframe.Status.OPEN, movie__project__in=visible_projects(request.user))


@api_view(["GET"])
@schema(None)
def clip(request: Request, movie_id: int, start_ms: int, end_ms: int) -> HttpResponse:
    movie = get_object_or_404(Movie, pk=movie_id, project__in=visible_projects(request.user))
    longest = MOST_KEYFRAMES * movie.interval_ms + movie.segment_ms
    if not movie.cut_from_ms <= start_ms < end_ms <= min(movie.cut_to_ms, start_ms + longest):
        raise Http404
    if not request.user.is_superuser and withheld_times(movie, start_ms, end_ms):
        raise Http404
    asked, video = request.headers.get("Range", ""), kept_clip(movie, movie.added, start_ms, end_ms)
    headers = {"Content-Type": "video/mp4", **PRIVATE, **ACCEPTED}
    part = range_response(asked, len(video), lambda start, end: video[start:end], headers)
    return part or HttpResponse(video, headers=headers)


@lru_cache(KEPT_CLIPS)
def kept_clip(movie: Movie, added: datetime, start_ms: int, end_ms: int) -> bytes:
    """Several people get one task, and a player asks in many ranges. `added` tells apart reuses of an id."""
    from movies import clips

    parts = [
        (part.start_ms, io.BytesIO(whole_file(movie.pk, part_name(movie.pk, part.index))))
        for part in parts_over(movie, start_ms, end_ms)
    ]
    return clips.clip(parts, start_ms, end_ms)
