"""Researchers may see what was pushed. Only admins push and delete."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from pipeline.api.requests import read
from projects.access import Right, project_for
from projects.models import Project
from releases.imports.api import ChoicesSerializer
from training.models import Prediction, Push
from training.pushed.tasks import pushes_of, start_push

CHOICES = ["name", "threshold", "movie", "add", "corrections"]


class NewPush(ChoicesSerializer):
    file = serializers.FileField()

    class Meta:
        model: Any = Push
        fields = ["file", *CHOICES]


class PushSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="reading, finished or failed")
    error = serializers.CharField(help_text="Why it failed.")
    movies = serializers.IntegerField(help_text="How many it covers.")
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Push
        fields = ["id", "name", "threshold", "file_name", "state", "error", "movies", "notes", "finished"]


class PushedPrediction(serializers.ModelSerializer):
    class Meta:
        model = Prediction
        fields = ["id", "movie"]


class PushDetail(PushSerializer):
    predictions = PushedPrediction(many=True, source="shown", help_text="One for each movie.")

    class Meta(PushSerializer.Meta):
        fields = [*PushSerializer.Meta.fields, "predictions"]


class PushView(generics.GenericAPIView):
    serializer_class: Any = PushSerializer
    queryset = Push.objects.none()  # tells the schema the model

    def project(self) -> Project:
        right = Right.RESEARCH if self.request.method in SAFE_METHODS else Right.MANAGE
        return project_for(self.request.user, self.kwargs["slug"], right)

    def get_queryset(self) -> QuerySet:
        return pushes_of(self.project())

    def found(self, push_id: int) -> Push:
        return get_object_or_404(self.get_queryset(), pk=push_id)


class Pushes(PushView, generics.ListAPIView):
    """The outside models whose detections were pushed, newest first."""

    parser_classes: Any = [MultiPartParser]

    @extend_schema(request=NewPush, responses={202: PushDetail})
    def post(self, request: Request, slug: str) -> Response:
        """Has a worker read a file of detections. Once it has finished, it replaces any of the same name."""
        push = start_push(self.project(), **read(NewPush, request.data))
        return Response(PushDetail(self.found(push.pk)).data, status=202)


class OnePush(PushView):
    serializer_class = PushDetail

    def get(self, request: Request, slug: str, push_id: int) -> Response:
        """One pushed model, with the predictions that the timeline shows."""
        return Response(PushDetail(self.found(push_id)).data)

    def delete(self, request: Request, slug: str, push_id: int) -> Response:
        """Deletes it with its detections, or stops it if it is being read."""
        self.found(push_id).delete()
        return Response(status=204)
