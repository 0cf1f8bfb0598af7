"""A project's ground truth as it stands, a page of people at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.keyframe_stages import UNDECIDED_ROUND
from annotation.models import Round
from consensus.models import Truth
from detection.models import Box, Individual
from formats.annotations import BOX
from movies.models import Split
from pipeline.api.requests import ids, read
from pipeline.recount import finish_recounts, refuse_long_recount
from projects.access import Right, project_for


class Wanted(serializers.Serializer):
    movie = ids(required=False, help_text="Its id.")
    split = serializers.ChoiceField(Split.values, required=False)


class TrueLabel(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    source: Any = serializers.CharField(help_text="The preset that made it, or review or import.")


class SettledPerson(serializers.Serializer):
    id = serializers.IntegerField(help_text="The box's.")
    movie = serializers.CharField()
    split = serializers.CharField()
    time = serializers.FloatField(help_text="Seconds.")
    person_id = serializers.IntegerField()
    individual = serializers.CharField(help_text="Their name, or else their person id.")
    box = serializers.ListField(child=serializers.FloatField(), help_text="x1, y1, x2, y2, from 0 to 1.")
    labels = TrueLabel(many=True)


class PeoplePages(CursorPagination):
    """Page numbers would skip or repeat people while others are labelling."""

    ordering = "id"
    page_size = 1000
    page_size_query_param = "page_size"
    max_page_size = 10_000


class GroundTruth(generics.GenericAPIView):
    pagination_class = PeoplePages
    queryset = Box.objects.none()  # tells the schema the model

    @extend_schema(parameters=[Wanted], responses=SettledPerson(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Each person on a keyframe whose labels are settled. A model's labels are never among them."""
        project, asked = project_for(request.user, slug, Right.RESEARCH), read(Wanted, request.query_params)
        refuse_long_recount(project)
        finish_recounts(project)
        movies = project.movies.filter(**{"pk" if key == "movie" else key: asked[key] for key in asked})
        waiting = Round.objects.filter(UNDECIDED_ROUND, box=OuterRef("pk"))
        boxes = Box.objects.present().filter(~Exists(waiting), Exists(movies.filter(pk=OuterRef("movie"))))
        columns = ("id", "movie", "movie__name", "movie__split", "time_ms", "person", *BOX)
        page: Any = self.paginate_queryset(boxes.filter(keyframe__ready=True).values(*columns))
        return self.get_paginated_response(_described(page))


def _described(boxes: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    labels = defaultdict(list)
    truth = Truth.objects.filter(box__in=[box["id"] for box in boxes])
    for box_id, number, name, source in sorted(
        truth.values_list("box", "label__number", "label__name", "source")
    ):
        labels[box_id].append({"id": number, "name": name, "source": source})
    named = Individual.objects.filter(movie__in={box["movie"] for box in boxes})
    names = {(movie, person): name for movie, person, name in named.values_list("movie", "person", "name")}
    return [
        {
            "id": box["id"],
            "movie": box["movie__name"],
            "split": box["movie__split"],
            "time": box["time_ms"] / 1000,
            "person_id": box["person"],
            "individual": names.get((box["movie"], box["person"]), str(box["person"])),
            "box": [box[corner] for corner in BOX],
            "labels": labels[box["id"]],
        }
        for box in boxes
    ]
