from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from movies.models import Movie
from pipeline.api.requests import read
from projects.access import Right, project_for
from timeline.edits import requests
from timeline.edits.matches import likely_matches, names_elsewhere
from timeline.edits.submit import submit_edit


@extend_schema(request=requests.Edit, responses=requests.EditReceipt, tags=["movies"])
@api_view(["POST"])
def edits(request: Request, slug: str, movie_id: int) -> Response:
    """Changes labels, boxes and individuals, or undoes an earlier edit. All of it counts, or none.

    One edit may change 20,000 keyframes. To redo an edit, undo its undoing.
    """
    user_id: Any = request.user.pk
    movie = _movie(request, slug, movie_id)
    return Response(submit_edit(movie.pk, user_id, read(requests.Edit, request.data)))


@extend_schema(responses=requests.Matches, tags=["movies"])
@api_view(["GET"])
def matches(request: Request, slug: str, movie_id: int, person: int) -> Response:
    """Whom an individual could be joined to, and the names that other movies use."""
    movie = _movie(request, slug, movie_id)
    return Response({"matches": likely_matches(movie, person), "names": names_elsewhere(movie)})


def _movie(request: Request, slug: str, movie_id: int) -> Movie:
    return get_object_or_404(project_for(request.user, slug, Right.REVIEW).movies, pk=movie_id)
