"""Reviewers and researchers may read. Only admins decide."""

import math
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from assistant import decisions
from assistant.outside_models import outside_figures
from assistant.report import report
from pipeline.api.requests import ShortList, ids, read
from projects.access import Right, project_for, rights_in
from projects.models import Project
from projects.vocabulary import MOST_LABELS


class AssistantSettings(serializers.Serializer):
    on = serializers.BooleanField(required=False, help_text="Turning it off withdraws an acceptance.")
    target = serializers.FloatField(
        required=False, min_value=decisions.LOWEST_TARGET, max_value=decisions.HIGHEST_TARGET
    )


class LabelsToAccept(serializers.Serializer):
    labels = ShortList(
        child=ids(), max_length=MOST_LABELS, allow_null=True, default=None, help_text="Null means all."
    )
    teaching = serializers.BooleanField(default=False, help_text="Goes on asking, for the labels left out.")


class Agreement(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField(help_text="With `high`, a 95% interval.")
    high = serializers.FloatField()
    checks = serializers.IntegerField()


def _agreement() -> Agreement:
    return Agreement(allow_null=True, help_text="Null while there are too few checks.")


class AssistedFootage(serializers.Serializer):
    total = serializers.FloatField(help_text="Seconds of training movies.")
    labelled = serializers.FloatField(help_text="By people.")
    held_out_movies = serializers.IntegerField(
        help_text="Validation and test movies, which people label whole."
    )
    held_out_left = serializers.FloatField()


class LabelAgreement(serializers.Serializer):
    id = serializers.IntegerField(source="number")
    name = serializers.CharField()
    agreement = _agreement()
    accepted = serializers.BooleanField()


class SecondsOrNever(serializers.FloatField):
    def to_representation(self, value: float) -> Any:
        return None if math.isinf(value) else value


class LabellingNeeded(serializers.Serializer):
    likely = SecondsOrNever(allow_null=True, help_text="Seconds of footage. Null means perhaps never.")
    least = SecondsOrNever(allow_null=True)
    most = SecondsOrNever(allow_null=True)
    stopped_helping = serializers.BooleanField()


class Accepted(serializers.Serializer):
    created = serializers.DateTimeField()
    by = serializers.CharField()
    labels = serializers.ListField(child=serializers.IntegerField())
    teaching = serializers.BooleanField()


class CheckedAfresh(serializers.Serializer):
    labelled = serializers.DateTimeField()
    movies = serializers.ListField(child=serializers.CharField())
    checks = serializers.IntegerField()
    answered = serializers.IntegerField()
    agreement = _agreement()
    worse = serializers.BooleanField()


class ComparedLabel(serializers.Serializer):
    id = serializers.IntegerField(source="number")
    name = serializers.CharField()
    agreement = _agreement()
    assistant = _agreement()


class ComparedModels(serializers.Serializer):
    checks = serializers.IntegerField()
    passed_over = serializers.IntegerField()
    agreement = _agreement()
    assistant = Agreement(allow_null=True, help_text="The assistant's own model, on just these checks.")
    labels = ComparedLabel(many=True)


class PushedModelFigures(serializers.Serializer):
    name = serializers.CharField()
    movies = serializers.IntegerField(help_text="Training movies that it covers.")
    uncovered_movies = serializers.IntegerField()
    uncovered_checks = serializers.IntegerField(help_text="Those in such movies, which are left out.")
    checks_before_push = serializers.IntegerField(help_text="The model may have been trained on these.")
    all_checks = ComparedModels()
    since_push = ComparedModels()


class AssistantReport(serializers.Serializer):
    on = serializers.BooleanField()
    target = serializers.FloatField()
    footage = AssistedFootage()
    describing = serializers.IntegerField(help_text="Movies that workers have yet to describe.")
    working = serializers.BooleanField(help_text="A worker has the model to fit, or its labels to store.")
    error = serializers.CharField()
    checks = serializers.IntegerField(help_text="Those behind the figures.")
    passed_over = serializers.IntegerField()
    unchecked_movies = serializers.IntegerField(help_text="Those that came too late for some of the checks.")
    agreement = _agreement()
    between_people = _agreement()
    labels = LabelAgreement(many=True)
    outlook = LabellingNeeded(allow_null=True)
    acceptance = Accepted(allow_null=True)
    model_movies = serializers.IntegerField(help_text="Movies that have the model's labels.")
    waiting_movies = serializers.IntegerField(help_text="Movies that are still to get them.")
    later = CheckedAfresh(many=True)
    pushed_models = PushedModelFigures(many=True)


def project_to_read(user: Any, slug: str) -> Project:
    """Annotators stay blind to how the model does."""
    project = project_for(user, slug, Right.VIEW)
    return project if Right.REVIEW in rights_in(user, project) else project_for(user, slug, Right.RESEARCH)


def _reply(project: Project) -> Response:
    made = report(project)
    return Response(AssistantReport(vars(made) | {"pushed_models": outside_figures(project, made)}).data)


class Assistant(APIView):
    @extend_schema(responses=AssistantReport)
    def get(self, request: Request, slug: str) -> Response:
        """How well the model agrees with people, and what has been accepted."""
        return _reply(project_to_read(request.user, slug))

    @extend_schema(request=AssistantSettings, responses=AssistantReport)
    def put(self, request: Request, slug: str) -> Response:
        """Turns the assistant on or off, or sets its target. What is left out stays as it is."""
        project = project_for(request.user, slug, Right.MANAGE)
        asked = read(AssistantSettings, request.data)
        if "target" in asked:
            decisions.set_target(project, asked["target"])
        if "on" in asked:
            decisions.turn(project, asked["on"])
        return _reply(project)


class Acceptance(APIView):
    @extend_schema(request=LabelsToAccept, responses=AssistantReport)
    def put(self, request: Request, slug: str) -> Response:
        """Accepts the rest, or more labels than before. A worker then stores the model's labels."""
        project = project_for(request.user, slug, Right.MANAGE)
        asked = read(LabelsToAccept, request.data)
        decisions.accept(project, asked["labels"], request.user.get_username(), asked["teaching"])
        return _reply(project)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Withdraws the model's labels. People's answers stay."""
        decisions.withdraw(project_for(request.user, slug, Right.MANAGE))
        return Response(status=204)
