"""Who works in a project, in which role, and who is invited."""

from pathlib import PurePosixPath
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

from core.errors import BadInput
from frontend.forms.team import INVITABLE
from pipeline.api.changes import Strict
from pipeline.api.requests import read
from pipeline.members import remove_member, set_practice, set_role
from pipeline.practice import Standing, standings
from pipeline.recount import set_aside
from projects import invitations
from projects.access import Right, project_for
from projects.accounts import account_named
from projects.addresses import shareable
from projects.models import Invitation, Membership, Project, Role


class Member(Strict):
    id = serializers.IntegerField(source="user_id", read_only=True)
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(Role.values)
    set_aside = serializers.BooleanField(required=False, help_text="Their answers do not count.")
    name = serializers.CharField(read_only=True, help_text="As on their invitation.")
    practice = serializers.ChoiceField(
        [Membership.Practice.WAIVED.value, Membership.Practice.DUE.value],
        required=False,
        help_text="Lets them through, or has them practise. Replies may also say passed, working, exempt "
        "or not_needed.",
    )
    _standings: dict[int, Standing] | None = None

    def to_representation(self, member: Any) -> dict[str, Any]:
        member.username = member.user.get_username()
        if self._standings is None:  # once for a whole list
            self._standings = standings(member.project, list(_members(member.project)))
        practice = self._standings[member.user_id].state
        return super().to_representation(member) | {"practice": practice}


class OpenInvitation(Strict):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100, allow_blank=True, default="", help_text="Whom it is for.")
    role = serializers.ChoiceField(list(INVITABLE), default=Role.ANNOTATOR.value)
    expires = serializers.DateTimeField(read_only=True)

    def to_representation(self, invitation: Any) -> dict[str, Any]:
        return super().to_representation(invitation) | {"role": invitation.role or invitations.ADMIN}


class NewInvitation(OpenInvitation):
    link = serializers.CharField(read_only=True, help_text="It works once, and is not given again.")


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
        if (user := account_named(asked["username"])) is None:
            raise BadInput(f"There is no account called “{asked['username']}”. Invite them first.")
        with transaction.atomic():
            if (aside := asked.get("set_aside")) not in (None, project.set_aside.filter(user=user).exists()):
                set_aside(project, user.pk, bool(aside))
            set_role(project, user, asked["role"])
            if "practice" in asked:
                set_practice(project, user, asked["practice"])
        return Response(Member(_members(project).get(user=user)).data)


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def one_member(request: Request, slug: str, user_id: int) -> Response:
    """Takes someone out of the project. Their answers stay."""
    project = project_for(request.user, slug, Right.MANAGE)
    remove_member(project, get_object_or_404(User, pk=user_id, memberships__project=project))
    return Response(status=204)


class Invitations(generics.ListAPIView):
    """The invitations that can still be used, with those that would make an admin."""

    serializer_class = OpenInvitation
    queryset = Invitation.objects.none()  # tells the schema the model

    def get_queryset(self) -> QuerySet[Invitation]:
        return invitations.open_invitations(project_for(self.request.user, self.kwargs["slug"], Right.MANAGE))

    @extend_schema(request=OpenInvitation, responses={201: NewInvitation})
    def post(self, request: Request, slug: str) -> Response:
        """Makes a link with which one person joins."""
        project = project_for(request.user, slug, Right.MANAGE)
        path = invitations.invite(project, **read(OpenInvitation, request.data))
        made = OpenInvitation(invitations.find(PurePosixPath(path).name)).data
        return Response({**made, "link": shareable(request, path)}, status=201)


@extend_schema(responses={204: None})
@api_view(["DELETE"])
def one_invitation(request: Request, slug: str, invitation_id: int) -> Response:
    """Withdraws it."""
    project = project_for(request.user, slug, Right.MANAGE)
    get_object_or_404(invitations.open_invitations(project), pk=invitation_id).delete()
    return Response(status=204)
