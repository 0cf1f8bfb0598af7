"""Changing a project's vocabulary. Each request replies with all of it, as `GET vocabulary` does."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.examples import MOST_EXAMPLES, add_example
from annotation.labels import describe_vocabulary
from core.errors import BadInput
from core.names import has_namesake, name_key
from pipeline.api.changes import Strict, changed_fields
from pipeline.api.replies import Vocabulary
from pipeline.api.requests import ShortList, ids, read
from pipeline.label_changes import save_label
from pipeline.project_settings import add_label, replace_vocabulary, save_settings
from pipeline.recount import ask_again
from projects.access import Right, project_for
from projects.models import SHORTCUTS, LabelGroup, Project, lock_project
from projects.vocabulary import MOST_LABELS, NewLabel


class LabelFields(Strict):
    name = serializers.CharField(max_length=200, required=False)
    group = serializers.CharField(max_length=100, required=False, help_text="Its name.")
    shortcut = serializers.ChoiceField(list(SHORTCUTS), allow_blank=True, required=False)
    definition = serializers.CharField(max_length=2000, allow_blank=True, required=False)


class LabelToAdd(LabelFields):
    name = serializers.CharField(max_length=200)
    id = serializers.IntegerField(source="number", required=False, help_text="Its action id in exports.")


class LabelChanges(LabelFields):
    retired = serializers.BooleanField(required=False, help_text="Answers that name it are kept.")
    examples = ShortList(
        child=ids(), max_length=MOST_EXAMPLES, required=False, help_text="Ids of boxes that have this label."
    )


class NewLabels(ShortList):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=LabelToAdd(), max_length=MOST_LABELS, **options)


class LabelList(Strict):
    labels = NewLabels()


class GroupSettings(Strict, serializers.ModelSerializer):
    new_name = serializers.CharField(max_length=100, required=False)

    class Meta:
        model = LabelGroup
        fields = ["name", "new_name", "required", "limit"]
        extra_kwargs = {"limit": {"max_value": MOST_LABELS}}


class MoviesToAsk(Strict):
    movies = ShortList(child=ids(), max_length=100_000, required=False, help_text="Ids. Without it, all.")


def new_labels(sent: Sequence[dict[str, Any]]) -> list[NewLabel]:
    return [NewLabel(**fields) for fields in sent]


class Labels(APIView):
    @extend_schema(request=LabelList, responses={201: Vocabulary})
    def post(self, request: Request, slug: str) -> Response:
        """Adds labels, all or none. People who are labelled already count as not asked about them."""
        project = project_for(request.user, slug, Right.MANAGE)
        labels = new_labels(read(LabelList, request.data)["labels"])
        with transaction.atomic():
            lock_project(project.pk)
            for label in labels:
                add_label(project, label)
        return Response(describe_vocabulary(project), status=201)

    @extend_schema(request=LabelList, responses=Vocabulary)
    def put(self, request: Request, slug: str) -> Response:
        """Replaces the vocabulary, as long as nothing has been labelled with it."""
        project = project_for(request.user, slug, Right.MANAGE)
        replace_vocabulary(project, new_labels(read(LabelList, request.data)["labels"]))
        return Response(describe_vocabulary(project))


@extend_schema(request=LabelChanges, responses=Vocabulary)
@api_view(["PATCH"])
def one_label(request: Request, slug: str, number: int) -> Response:
    """Changes what is named. Earlier answers follow a new name, so use a new label for a new meaning."""
    project = project_for(request.user, slug, Right.MANAGE)
    with transaction.atomic():
        lock_project(project.pk)
        label = get_object_or_404(project.labels, number=number)
        asked = read(LabelChanges, request.data)
        retire = asked.pop("retired", label.retired is not None)
        if "examples" in asked:
            label.examples.all().delete()
            for box_id in asked.pop("examples"):
                add_example(label, box_id)
        if "group" in asked:
            asked["group"] = _group_named(project, asked["group"]) or _new_group(project, asked["group"])
        save_label(label, changed_fields(label, asked), retire)
    return Response(describe_vocabulary(project))


@extend_schema(request=MoviesToAsk, responses={202: None})
@api_view(["POST"])
def ask_about(request: Request, slug: str, number: int) -> Response:
    """Sends movies round again, to ask about this label where people were labelled before it came."""
    project = project_for(request.user, slug, Right.MANAGE)
    label, movies = get_object_or_404(project.labels, number=number, retired=None), list(project.movies.all())
    if (wanted := read(MoviesToAsk, request.data).get("movies")) is not None:
        by_id = {movie.pk: movie for movie in movies}
        if unknown := set(wanted) - by_id.keys():
            raise BadInput(f"The project has no movie {min(unknown)}.")
        movies = [by_id[movie_id] for movie_id in set(wanted)]
    ask_again(label, movies)
    return Response(status=202)


@extend_schema(request=GroupSettings, responses=Vocabulary)
@api_view(["PUT"])
def group(request: Request, slug: str) -> Response:
    """Makes or changes the group of this name. Anyone who breaks a new limit goes to a reviewer."""
    project = project_for(request.user, slug, Right.MANAGE)
    asked = read(GroupSettings, request.data)
    name = asked.pop("name")
    with transaction.atomic():
        lock_project(project.pk)
        found = _group_named(project, name) or _new_group(project, name)
        if new_name := asked.pop("new_name", ""):
            if has_namesake(new_name, project.groups.exclude(pk=found.pk).values_list("name", flat=True)):
                raise BadInput(f"The project already has a group called “{new_name}”.")
            asked["name"] = new_name
        save_settings(project, {found: changed_fields(found, asked)})
    return Response(describe_vocabulary(project))


def _group_named(project: Project, name: str) -> LabelGroup | None:
    alike = [group for group in project.groups.all() if name_key(group.name) == name_key(name)]
    return min(alike, key=lambda group: group.name != name, default=None)


def _new_group(project: Project, name: str) -> LabelGroup:
    return project.groups.create(name=name)
