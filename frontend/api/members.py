"""Who works in a project, and in which role."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.queue.leases import release_for_lost_rights
from core.errors import BadInput
from pipeline.api.changes import Strict
from pipeline.api.requests import read
from pipeline.recount import set_aside
from projects.access import Right, project_for
from projects.models import Membership, Project, Role


class Member(Strict):
    id = serializers.IntegerField(source="user_id", read_only=True)
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(Role.values)
    set_aside = serializers.BooleanField(required=False, help_text="Their answers do not count.")

    def to_representation(self, member: Any) -> dict[str, Any]:
        member.username = member.user.get_username()
        return super().to_representation(member)


def _members(project: Project) -> QuerySet[Any]:
    aside = Exists(project.set_aside.filter(user=OuterRef("user")))
    return project.members.select_related("user").annotate(set_aside=aside).order_by("pk")


class Members(generics.ListAPIView):
    """The project's members. Admins need not be among them."""

    serializer_class = Member
    queryset = Membership.objects.none()  # tells the schema the model

    def get_queryset(self) -> QuerySet[Membership]:
        return _members(project_for(self.request.user, self.kwargs["slug"], Right.MANAGE))

    def put(self, request: Request, slug: str) -> Response:
        """Gives an existing account a role in the project, or another role."""
        project = project_for(request.user, slug, Right.MANAGE)
        asked = read(Member, request.data)
        if (user := User.objects.filter(username=asked["username"]).first()) is None:
            raise BadInput(f"There is no account called “{asked['username']}”. Invite them first.")
        with transaction.atomic():
            if (aside := asked.get("set_aside")) not in (None, project.set_aside.filter(user=user).exists()):
                set_aside(project, user.pk, bool(aside))
            project.members.update_or_create(user=user, defaults={"role": asked["role"]})
            release_for_lost_rights(user)
        return Response(Member(_members(project).get(user=user)).data)


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def one_member(request: Request, slug: str, user_id: int) -> Response:
    """Takes someone out of the project. Their answers stay."""
    project = project_for(request.user, slug, Right.MANAGE)
    user = get_object_or_404(User, pk=user_id, memberships__project=project)
    with transaction.atomic():
        project.members.filter(user=user).delete()
        release_for_lost_rights(user)
    return Response(status=204)
