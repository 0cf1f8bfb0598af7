"""Serves the pieces that the movie's page plays. Flagged or excluded footage is in none, for anyone."""

import io

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view, schema
from rest_framework.request import Request

from movies.addresses import withheld_times
from movies.files import part_name, parts_over
from movies.models import Movie
from movies.views import PRIVATE, whole_file
from projects.access import visible_projects


@api_view(["GET"])
@schema(None)
def piece(request: Request, movie_id: int, start_ms: int, end_ms: int) -> HttpResponse:
    from movies import pieces

    movie = get_object_or_404(Movie, pk=movie_id, project__in=visible_projects(request.user))
    if not movie.cut_from_ms <= start_ms < end_ms <= movie.cut_to_ms:
        raise Http404
    margin = movie.interval_ms // 2
    parts = parts_over(movie, start_ms, start_ms + 1)
    if not parts or end_ms > parts[0].end_ms or withheld_times(movie, start_ms - margin + 1, end_ms + margin):
        raise Http404
    proxy = io.BytesIO(whole_file(movie.pk, part_name(movie.pk, parts[0].index)))
    video = pieces.piece(proxy, parts[0].start_ms, start_ms, end_ms)
    return HttpResponse(video, content_type="video/mp4", headers=PRIVATE)
