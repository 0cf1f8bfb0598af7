"""Making, changing and deleting projects, and setting their splits."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import BadInput
from core.subjects import singular
from frontend.api.labels import NewLabels, new_labels
from movies.models import Split
from movies.splits import seeded_splits
from pipeline.api.changes import Strict, changed_fields
from pipeline.api.movies import Sure, require_sure
from pipeline.api.requests import read
from pipeline.ingest.intake import delete_movie
from pipeline.project_settings import save_settings
from pipeline.recount import assign_splits
from projects.access import Right, project_for, visible_projects
from projects.models import PRESETS, Project, lock_project
from projects.new_project import create_project
from training.proposer.names import check_chosen_proposer

SETTINGS = ["name", *PRESETS, "gold_share", "interval_ms", "segment_ms", "subject"]
SETTINGS += ["guide", "practice", "pass_mark", "time_zone"]


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["slug", *SETTINGS, "whole_scene", "individuals"]


class ProjectSettings(Strict, serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = [*SETTINGS, "proposer"]
        extra_kwargs = {"name": {"required": False}}

    def validate_subject(self, subject: str) -> str:
        return singular(subject)


class NewProject(ProjectSettings):
    slug = serializers.SlugField(max_length=50, help_text="Its name in addresses.")
    labels = NewLabels(required=False, help_text="Without it, AVA's 80.")
    whole_scene = serializers.BooleanField(default=False)
    individuals = serializers.ListField(child=serializers.CharField(), required=False)

    class Meta(ProjectSettings.Meta):
        fields = ["slug", *ProjectSettings.Meta.fields, "labels", "whole_scene", "individuals"]


class NewSplits(Strict):
    movies = serializers.DictField(
        child=serializers.ChoiceField(Split.values), required=False, help_text="Splits, by movie name."
    )
    seed = serializers.IntegerField(min_value=0, required=False, help_text="Splits all movies 55:15:30.")


class Splits(serializers.Serializer):
    movies = serializers.DictField(child=serializers.CharField(), help_text="Every movie's, by its name.")


class Projects(generics.ListAPIView):
    """The projects that the caller may see."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return visible_projects(self.request.user)

    @extend_schema(request=NewProject, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Makes a project."""
        if not request.user.is_superuser:
            raise PermissionDenied("Only admins may make projects.")
        asked = read(NewProject, request.data)
        check_chosen_proposer(asked.get("proposer", ""))
        labels = new_labels(asked.pop("labels")) if "labels" in asked else None
        try:
            project = create_project(labels=labels, **asked)
        except IntegrityError:
            raise BadInput(f"There is already a project called “{asked['slug']}”.") from None
        return Response(ProjectSerializer(project).data, status=201)


class OneProject(APIView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The project's settings."""
        return Response(ProjectSerializer(project_for(request.user, slug, Right.VIEW)).data)

    @extend_schema(request=ProjectSettings, responses=ProjectSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Changes the settings that are named. A new preset recounts the answers, and loses none."""
        project = project_for(request.user, slug, Right.MANAGE)
        fields = changed_fields(project, read(ProjectSettings, request.data))
        if "proposer" in fields:
            check_chosen_proposer(project.proposer)
            project.proposer_note = ""
            fields.append("proposer_note")
        save_settings(project, {project: fields})
        return self.get(request, slug)

    @extend_schema(parameters=[Sure], responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Deletes the project for good, with its footage, answers, releases and models."""
        project = project_for(request.user, slug, Right.MANAGE)
        require_sure(request, project, project.movies.all(), also=project.releases.exists())
        for movie_id in list(project.movies.values_list("pk", flat=True)):
            delete_movie(movie_id, project_goes=True)
        with transaction.atomic():  # or a worker could add to it after Django has listed what goes with it
            lock_project(project.pk)
            project.delete()
        return Response(status=204)


@extend_schema(request=NewSplits, responses=Splits)
@api_view(["PUT"])
def splits(request: Request, slug: str) -> Response:
    """Moves movies between splits, all or none. The rest of a movie's group moves with it."""
    project = project_for(request.user, slug, Right.MANAGE)
    asked = read(NewSplits, request.data)
    if len(asked) != 1:
        raise BadInput("Send either movies or seed.")
    chosen: dict[int, Any]
    if "seed" in asked:
        chosen = seeded_splits(project.movies.all(), asked["seed"])
    else:
        ids = dict(project.movies.values_list("name", "pk"))
        if unknown := asked["movies"].keys() - ids.keys():
            raise BadInput(f"The project has no movie called “{min(unknown)[:200]}”.")
        chosen = {ids[name]: split for name, split in asked["movies"].items()}
    assign_splits(project, chosen)
    return Response({"movies": dict(project.movies.order_by("pk").values_list("name", "split"))})
