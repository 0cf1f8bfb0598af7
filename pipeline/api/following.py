"""Follows a drawn box through a movie's proxy, for the workspace and the timeline."""

import io
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import BadInput
from detection.stored_candidates import candidates_around
from detection.tracks import NOBODY
from movies.files import part_name, parts_over
from movies.models import Keyframe, Movie
from movies.views import whole_file
from pipeline.api import replies, requests
from projects.access import Right, project_for

if TYPE_CHECKING:
    from movies.decoding import Frame

# Of footage that one request decodes. It is 30 keyframes at up to two seconds apart.
LONGEST_MS = 60_000
SHORT_SIDE = 360


@extend_schema(request=requests.Following, responses=replies.Followed)
@api_view(["POST"])
def follow_box(request: Request, slug: str) -> Response:
    """Says where the person in a box is on the keyframes that follow. It changes nothing.

    The track ends where they leave or are lost, before a shot cut or a flagged keyframe, and after a minute.
    """
    movies = project_for(request.user, slug, Right.LABEL).movies
    asked = requests.read(requests.Following, request.data)
    movie = get_object_or_404(movies, pk=asked["movie"])
    return Response({"track": _track(movie, asked["time"], asked["box"], asked["keyframes"])})


def _track(movie: Movie, start_ms: int, box: list[float], most: int) -> list[dict[str, Any]]:
    from linking.follower import follow  # OpenCV is loaded only by a site on which someone draws
    from linking.frame_picker import FramePicker

    step = movie.interval_ms
    wanted = range(start_ms + step, start_ms + min(most * step, LONGEST_MS) + 1, step)
    viewable = movie.keyframes.filter(has_still=True, status=Keyframe.Status.OPEN)
    cuts = dict(viewable.filter(time_ms__in=[start_ms, *wanted]).values_list("time_ms", "shot_cut"))
    if start_ms not in cuts:
        raise BadInput(f"The movie has no keyframe to show at {start_ms / 1000:g} s.")
    times = list(takewhile(lambda time: time in cuts and not cuts[time], wanted))
    if not times:
        return []
    scene, _ = candidates_around(movie, times)
    picker = FramePicker(_frames(movie, start_ms, times[-1] + 1))
    spans = ((picker.between(time - step, time), scene.rows.get(time, NOBODY)) for time in times)
    boxes = takewhile(lambda each: min(each[2:] - each[:2]) > 2 * requests.SMALLEST_SIDE, follow(box, spans))
    return [{"time": time, "box": each.round(5).tolist()} for time, each in zip(times, boxes, strict=False)]


def _frames(movie: Movie, start_ms: int, end_ms: int) -> Iterator["Frame"]:
    """Unlike a job, a request does not wait for a damaged part to be made again."""
    from movies.clips import proxy_frames

    for part in parts_over(movie, start_ms, end_ms):
        file = io.BytesIO(whole_file(movie.pk, part_name(movie.pk, part.index)))
        yield from proxy_frames([(part.start_ms, file)], start_ms, end_ms, SHORT_SIDE)
