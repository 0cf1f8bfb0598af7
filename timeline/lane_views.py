"""The routes that a movie's page reads. Annotators get boxes and no labels."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import BadInput
from movies.models import Movie
from movies.plans import MAX_DURATION_MS
from pipeline.api.requests import read
from projects.access import Right, project_for, rights_in
from timeline import lanes

MOST_KEYFRAMES = 120
SEES_LABELS = {Right.REVIEW, Right.RESEARCH}


class LaneQuery(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, max_value=10 * MAX_DURATION_MS, default=0)
    end = serializers.IntegerField(
        min_value=0, max_value=10 * MAX_DURATION_MS, required=False, help_text="In ms, and not included."
    )
    stride = serializers.IntegerField(
        min_value=1,
        max_value=MAX_DURATION_MS,
        default=1,
        help_text="Above 1, the stretch may be this many times as long, and is summarised without corners.",
    )


class WithheldStretch(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    status = serializers.CharField(help_text="flagged or excluded")


class MovieOutline(serializers.Serializer):
    seen = serializers.IntegerField(help_text="The movie's last submission, which an edit names.")
    changes = serializers.IntegerField(allow_null=True, help_text="Rises whenever the movie changes.")
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    playable = serializers.ListField(child=serializers.IntegerField(), help_text="What has been cut so far.")
    withheld = WithheldStretch(many=True)
    names = serializers.DictField(child=serializers.CharField(), help_text="By person id.")


class LaneBox(serializers.Serializer):
    id = serializers.IntegerField(required=False)
    person = serializers.IntegerField()
    box = serializers.ListField(child=serializers.FloatField(), required=False)
    revision = serializers.IntegerField(required=False)
    labels = serializers.ListField(child=serializers.IntegerField(), help_text="Its ground truth.")
    model = serializers.ListField(child=serializers.IntegerField(), required=False, help_text="A model's.")
    doubt = serializers.FloatField(required=False, help_text="The chance that the model's are wrong.")
    settled = serializers.BooleanField()


class LaneKeyframe(serializers.Serializer):
    time = serializers.IntegerField()
    last = serializers.IntegerField(required=False, help_text="In a summary, all are alike up to this one.")
    revision = serializers.IntegerField(required=False)
    checked = serializers.BooleanField(required=False)
    cut = serializers.BooleanField(required=False, help_text="A new shot began since the keyframe before.")
    settled = serializers.BooleanField()
    boxes = LaneBox(many=True)


class LaneKeyframes(serializers.Serializer):
    keyframes = LaneKeyframe(many=True)
    sampled = serializers.BooleanField(required=False, help_text="Not every keyframe was read.")


def stretch_asked(request: Request, movie: Movie) -> tuple[int, int, bool]:
    """Its start and end, and whether it is to be summarised."""
    asked = read(LaneQuery, request.query_params)
    start, longest = asked["start"], MOST_KEYFRAMES * asked["stride"] * movie.interval_ms
    end = asked.get("end", start + longest)
    if not start < end <= start + longest:
        raise BadInput(f"The end must come after the start, by at most {longest} ms.")
    return start, end, asked["stride"] > 1


def _movie(request: Request, slug: str, movie_id: int) -> Movie:
    return get_object_or_404(project_for(request.user, slug, Right.VIEW).movies, pk=movie_id)


@extend_schema(responses=MovieOutline)
@api_view(["GET"])
def outline(request: Request, slug: str, movie_id: int) -> Response:
    """A movie's extent, its flagged and excluded time, and the names of its individuals. Times are ms."""
    return Response(lanes.outline(_movie(request, slug, movie_id)))


@extend_schema(parameters=[LaneQuery], responses=LaneKeyframes)
@api_view(["GET"])
def keyframes(request: Request, slug: str, movie_id: int) -> Response:
    """Up to 120 keyframes, with their boxes and ground truth. Annotators are given no labels."""
    movie = _movie(request, slug, movie_id)
    blind = not rights_in(request.user, movie.project) & SEES_LABELS
    start, end, summarised = stretch_asked(request, movie)
    if summarised:
        return Response(lanes.summary_between(movie, start, end, blind))
    return Response({"keyframes": lanes.keyframes_between(movie, start, end, blind)})
