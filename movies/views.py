"""Serves stills and clips, to members of the movie's project only."""

import io
from datetime import datetime
from functools import lru_cache

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view, schema
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request

from movies.addresses import withheld_times
from movies.files import part_name, parts_over, read_whole, still_name
from movies.mends import mend_later
from movies.models import Keyframe, Movie
from movies.plans import MOST_KEYFRAMES
from movies.ranges import ACCEPTED, range_response
from movies.storage.scratch import scratch_folder
from projects.access import visible_projects

PRIVATE = {"Cache-Control": "private, max-age=600", "Vary": "Cookie, Authorization"}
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
    movie = Movie.objects.filter(pk=movie_id, project__in=visible_projects(request.user))
    keyframe = movie.filter(keyframes__time_ms=time_ms, keyframes__has_still=True)
    status = keyframe.values_list("keyframes__status", flat=True).first()
    if status is None or (status != Keyframe.Status.OPEN and not request.user.is_superuser):
        raise Http404
    jpeg = whole_file(movie_id, still_name(movie_id, time_ms))
    return HttpResponse(jpeg, content_type="image/jpeg", headers=PRIVATE)


@api_view(["GET"])
@schema(None)
def clip(request: Request, movie_id: int, start_ms: int, end_ms: int) -> HttpResponse:
    movie = get_object_or_404(Movie, pk=movie_id, project__in=visible_projects(request.user))
    longest = MOST_KEYFRAMES * movie.interval_ms + movie.segment_ms
    if not movie.cut_from_ms <= start_ms < end_ms <= min(movie.cut_to_ms, start_ms + longest):
        raise Http404
    if not request.user.is_superuser and withheld_times(movie, start_ms, end_ms):
        raise Http404
    asked = request.headers.get("Range", "")
    video = _kept_clip(movie, movie.added, start_ms, end_ms) if asked else _clip(movie, start_ms, end_ms)
    headers = {"Content-Type": "video/mp4", **PRIVATE, **ACCEPTED}
    part = range_response(asked, len(video), lambda start, end: video[start:end], headers)
    return part or HttpResponse(video, headers=headers)


def _clip(movie: Movie, start_ms: int, end_ms: int) -> bytes:
    from movies import clips

    parts = [
        (part.start_ms, io.BytesIO(whole_file(movie.pk, part_name(movie.pk, part.index))))
        for part in parts_over(movie, start_ms, end_ms)
    ]
    with scratch_folder() as scratch:
        return clips.clip(parts, start_ms, end_ms, scratch)


@lru_cache(KEPT_CLIPS)
def _kept_clip(movie: Movie, added: datetime, start_ms: int, end_ms: int) -> bytes:
    """A player asks for one clip in many ranges. `added` tells apart movies that have had the same id."""
    return _clip(movie, start_ms, end_ms)
