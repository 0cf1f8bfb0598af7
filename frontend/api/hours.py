"""People's hours, and reporting time that was spent on the timeline."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import TimeSpent
from frontend.views.team import hours_csv
from pipeline.api.changes import Strict
from pipeline.api.requests import read
from projects.access import Right, project_for
from quality.hours import days_worked, month_named

LONGEST_STRETCH_S = 300  # the page reports every minute


class Month(serializers.Serializer):
    month = serializers.CharField(default="", help_text="Such as 2026-03. Without it, this month.")


class DayWorked(serializers.Serializer):
    username = serializers.CharField()
    name = serializers.CharField(help_text="As on their invitation.")
    date = serializers.DateField()
    hours = serializers.FloatField(help_text="The sum of the next three.")
    tasks = serializers.FloatField()
    practice = serializers.FloatField()
    timeline = serializers.FloatField()


class Hours(serializers.Serializer):
    month = serializers.CharField()
    time_zone = serializers.CharField()
    days = DayWorked(many=True)


class TimeOnTheTimeline(Strict):
    seconds = serializers.IntegerField(min_value=1, max_value=LONGEST_STRETCH_S)


@extend_schema(parameters=[Month], responses=Hours)
@api_view(["GET"])
def hours(request: Request, slug: str) -> Response:
    """A month's hours by person and date, in the project's time zone."""
    project = project_for(request.user, slug, Right.MANAGE)
    month = month_named(project, read(Month, request.query_params)["month"])
    found = {"month": f"{month:%Y-%m}", "time_zone": project.time_zone, "days": days_worked(project, month)}
    return Response(Hours(found).data)


@extend_schema(parameters=[Month], responses={(200, "text/csv"): bytes}, operation_id="projects_hours_csv")
@api_view(["GET"])
def download(request: Request, slug: str) -> HttpResponse:
    """The same, as the Team page downloads it."""
    project = project_for(request.user, slug, Right.MANAGE)
    return hours_csv(project, month_named(project, read(Month, request.query_params)["month"]))


@extend_schema(request=TimeOnTheTimeline, responses={204: None})
@api_view(["POST"])
def timeline_time(request: Request, slug: str) -> Response:
    """Adds to the caller's own hours. The timeline sends it for those who may edit there."""
    project = project_for(request.user, slug, Right.REVIEW)
    user_id: Any = request.user.pk
    seconds = read(TimeOnTheTimeline, request.data)["seconds"]
    project.time_spent.create(user_id=user_id, kind=TimeSpent.Kind.TIMELINE, seconds=seconds)
    return Response(status=204)
