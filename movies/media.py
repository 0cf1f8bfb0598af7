"""Serves stills and clips, to members of the movie's project only."""

from typing import TypedDict

from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework.decorators import api_view, schema
from rest_framework.request import Request

from movies.files import open_parts, still_name
from movies.models import Keyframe, Movie
from movies.plans import MOST_KEYFRAMES
from movies.ranges import ACCEPTED, range_response
from movies.storage.scratch import scratch_folder
from projects.access import visible_projects

PRIVATE = {"Cache-Control": "private, max-age=600", "Vary": "Cookie, Authorization"}


class Clip(TypedDict):
    url: str
    start: int
    end: int


def still_url(movie_id: int, time_ms: int) -> str:
    return f"/media/movies/{movie_id}/{time_ms}.jpg"


def clip_over(movie: Movie, first_ms: int, last_ms: int, barred: list[int] | None = None) -> Clip:
    """The clip that holds the segments of the keyframes from `first_ms` to `last_ms`.

    It keeps half an interval away from a flagged or excluded keyframe on either side. A caller that has
    read the times of those nearby gives them as `barred`.
    """
    start = max(first_ms - movie.segment_ms // 2, movie.cut_from_ms)
    end = min(last_ms + movie.segment_ms // 2, movie.cut_to_ms)
    withheld = _withheld(movie, start, end) if barred is None else [t for t in barred if start <= t < end]
    margin = movie.interval_ms // 2
    if not any(first_ms <= time <= last_ms for time in withheld):  # otherwise it is for an admin to judge
        start = max([start, *(min(time + margin, first_ms) for time in withheld if time < first_ms)])
        end = min([end, *(max(time - margin, last_ms + 1) for time in withheld if time > last_ms)])
    return {"url": f"/media/movies/{movie.pk}/{start}-{end}.mp4", "start": start, "end": end}


def _withheld(movie: Movie, start_ms: int, end_ms: int) -> list[int]:
    within = movie.keyframes.filter(time_ms__gte=start_ms, time_ms__lt=end_ms)
    return list(within.exclude(status=Keyframe.Status.OPEN).values_list("time_ms", flat=True))


def _movie(request: Request, movie_id: int) -> Movie:
    return get_object_or_404(Movie, pk=movie_id, project__in=visible_projects(request.user))


@api_view(["GET"])
@schema(None)
def still(request: Request, movie_id: int, time_ms: int) -> HttpResponse:
    keyframe = get_object_or_404(_movie(request, movie_id).keyframes, time_ms=time_ms, has_still=True)
    if keyframe.status != Keyframe.Status.OPEN and not request.user.is_superuser:
        raise Http404
    with default_storage.open(still_name(movie_id, time_ms)) as file:
        return HttpResponse(file.read(), content_type="image/jpeg", headers=PRIVATE)


@api_view(["GET"])
@schema(None)
def clip(request: Request, movie_id: int, start_ms: int, end_ms: int) -> HttpResponse:
    from movies import clips

    movie = _movie(request, movie_id)
    longest = MOST_KEYFRAMES * movie.interval_ms + movie.segment_ms
    if not movie.cut_from_ms <= start_ms < end_ms <= min(movie.cut_to_ms, start_ms + longest):
        raise Http404
    if not request.user.is_superuser and _withheld(movie, start_ms, end_ms):
        raise Http404
    with open_parts(movie, start_ms, end_ms) as parts, scratch_folder() as scratch:
        video = clips.clip(parts, start_ms, end_ms, scratch)
    headers = {"Content-Type": "video/mp4", **PRIVATE, **ACCEPTED}
    asked = request.headers.get("Range", "")
    part = range_response(asked, len(video), lambda start, end: video[start:end], headers)
    return part or HttpResponse(video, headers=headers)


urlpatterns = [
    path("movies/<int:movie_id>/<int:time_ms>.jpg", still),
    path("movies/<int:movie_id>/<int:start_ms>-<int:end_ms>.mp4", clip),
]
