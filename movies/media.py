"""Serves stills and clips, to members of the movie's project only."""

import re
from typing import TypedDict

from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework.decorators import api_view, schema
from rest_framework.request import Request

from movies.files import open_parts, still_name
from movies.models import Keyframe, Movie
from projects.access import visible_projects

MOST_KEYFRAMES = 30
PRIVATE = {"Cache-Control": "private, max-age=600", "Vary": "Cookie, Authorization"}


class Clip(TypedDict):
    url: str
    start: int
    end: int


def still_url(movie_id: int, time_ms: int) -> str:
    return f"/media/movies/{movie_id}/{time_ms}.jpg"


def clip_over(movie: Movie, first_ms: int, last_ms: int) -> Clip:
    """The clip that holds the segments of the keyframes from `first_ms` to `last_ms`."""
    return {
        "url": f"/media/movies/{movie.pk}/{first_ms}-{last_ms}.mp4",
        "start": max(first_ms - movie.segment_ms // 2, movie.cut_from_ms),
        "end": min(last_ms + movie.segment_ms // 2, movie.cut_to_ms),
    }


def _keyframe(request: Request, movie_id: int, time_ms: int) -> Keyframe:
    keyframes = Keyframe.objects.filter(movie__project__in=visible_projects(request.user), has_still=True)
    if not request.user.is_superuser:
        keyframes = keyframes.filter(status=Keyframe.Status.OPEN)
    return get_object_or_404(keyframes.select_related("movie"), movie=movie_id, time_ms=time_ms)


@api_view(["GET"])
@schema(None)
def still(request: Request, movie_id: int, time_ms: int) -> HttpResponse:
    _keyframe(request, movie_id, time_ms)
    with default_storage.open(still_name(movie_id, time_ms)) as file:
        return HttpResponse(file.read(), content_type="image/jpeg", headers=PRIVATE)


@api_view(["GET"])
@schema(None)
def clip(request: Request, movie_id: int, first_ms: int, last_ms: int) -> HttpResponse:
    from movies import clips

    movie = _keyframe(request, movie_id, first_ms).movie
    if not 0 <= last_ms - first_ms <= MOST_KEYFRAMES * movie.interval_ms:
        raise Http404
    span = clip_over(movie, first_ms, last_ms)
    with open_parts(movie, span["start"], span["end"]) as parts:
        video = clips.clip(parts, span["start"], span["end"])
    return _ranged(request, video)


def _ranged(request: Request, video: bytes) -> HttpResponse:
    """Browsers seek only in video whose server answers byte ranges."""
    response = HttpResponse(video, content_type="video/mp4", headers={**PRIVATE, "Accept-Ranges": "bytes"})
    if asked := re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", request.headers.get("Range", "")):
        first, last = int(asked[1]), min(int(asked[2] or len(video)), len(video) - 1)
        if first > last:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{len(video)}"})
        response.status_code, response.content = 206, video[first : last + 1]
        response.headers["Content-Range"] = f"bytes {first}-{last}/{len(video)}"
    return response


urlpatterns = [
    path("movies/<int:movie_id>/<int:time_ms>.jpg", still),
    path("movies/<int:movie_id>/<int:first_ms>-<int:last_ms>.mp4", clip),
]
