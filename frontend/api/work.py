"""What the workers still have to do for a project."""

from collections import defaultdict
from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.models import Score, Statistics
from jobs.kinds import all_kinds, retry
from jobs.models import Job
from pipeline.ingest.progress import ACTIVE, STOPPED
from projects.access import Right, project_for
from projects.models import Project
from timeline.models import Search
from training.models import Prediction

MOST_LISTED = 100
# Failures of these hold up labelling. Those of an import, a release or a run are told where it is.
OWN_SUBJECTS = ("project", "movie")


class ListedJob(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "title", "state", "progress", "error"]


class Work(serializers.Serializer):
    left = serializers.IntegerField(help_text="Jobs that wait or run.")
    running = ListedJob(many=True)
    failed = ListedJob(many=True, help_text="Of the movies and the project itself, also if cancelled.")


def subjects_of(project: Project) -> dict[str, QuerySet[Any]]:
    """By what a kind of job calls its subject."""
    return {
        "project": Project.objects.filter(pk=project.pk),
        "movie": project.movies.all(),
        "import": project.imports.all(),
        "release": project.releases.all(),
        "run": project.runs.all(),
        "prediction": Prediction.objects.filter(movie__project=project),
        "push": project.pushes.all(),
        "search": Search.objects.filter(movie__project=project),
        "score": Score.objects.filter(project=project),
        "statistics": Statistics.objects.filter(project=project),
    }


def project_jobs(project: Project, *only: str) -> QuerySet[Job]:
    kinds, condition = defaultdict(list), Q(pk=None)
    for kind in all_kinds().values():
        kinds[kind.subject].append(kind.name)
    for subject, rows in subjects_of(project).items():
        if subject in only or not only:
            condition |= Q(kind__in=kinds[subject], subject__in=rows.values("pk"))
    return Job.objects.filter(condition).order_by("pk")


@extend_schema(responses=Work)
@api_view(["GET"])
def unfinished(request: Request, slug: str) -> Response:
    """Ask until `left` is 0 to wait for the workers."""
    project = project_for(request.user, slug, Right.RESEARCH)
    active = project_jobs(project).filter(state__in=ACTIVE)
    work = {
        "left": active.count(),  # first, so that a job that fails meanwhile is in one or the other
        "running": active.filter(state=Job.State.RUNNING)[:MOST_LISTED],
        "failed": project_jobs(project, *OWN_SUBJECTS).filter(state__in=STOPPED)[:MOST_LISTED],
    }
    return Response(Work(work).data)


@extend_schema(request=None, responses={202: None})
@api_view(["POST"])
def retry_failed(request: Request, slug: str) -> Response:
    """Queues again all that `GET work` lists as failed."""
    for job in project_jobs(project_for(request.user, slug, Right.MANAGE), *OWN_SUBJECTS).filter(
        state__in=STOPPED
    ):
        retry(job)
    return Response(status=202)
