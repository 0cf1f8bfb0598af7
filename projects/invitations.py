"""One-time links that make an account or add one to a project."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core.errors import BadInput
from projects.models import Invitation, Membership, Project
from projects.tokens import hashed, new_secret

LIFE = timedelta(days=7)
ADMIN = "admin"


def invite(project: Project | None = None, role: str = "", name: str = "") -> str:
    """Returns the link's path. With no project, or the role ADMIN, the link makes an admin."""
    if role == ADMIN:
        project, role = None, ""
    secret = new_secret()
    Invitation.objects.create(
        token_hash=hashed(secret), project=project, role=role, name=name, expires=timezone.now() + LIFE
    )
    return f"/join/{secret}/"


def first_admin_link() -> str | None:
    """A new link for as long as there is no admin. Earlier ones stop working."""
    if User.objects.filter(is_superuser=True, is_active=True).exists():
        return None
    Invitation.objects.filter(project=None).delete()
    return invite()


def open_invitations(project: Project) -> QuerySet[Invitation]:
    """Those that would let someone in, which an admin's does too."""
    usable = Invitation.objects.filter(Q(project=project) | Q(project=None), expires__gt=timezone.now())
    return usable.order_by("pk")


def find(secret: str) -> Invitation | None:
    return Invitation.objects.filter(token_hash=hashed(secret), expires__gt=timezone.now()).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Saves `user`, who may be new, with what the invitation grants."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise BadInput("This link has already been used. Ask an admin for a new one.")
    if invitation.project is None:
        user.is_superuser = user.is_staff = True
    user.save()
    if invitation.project:
        granted = {"role": invitation.role} | ({"name": invitation.name} if invitation.name else {})
        Membership.objects.update_or_create(project=invitation.project, user=user, defaults=granted)
