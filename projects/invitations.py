"""One-time links that make an account or add one to a project."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.errors import BadInput
from projects.models import Invitation, Membership, Project
from projects.tokens import hashed, new_secret

LIFE = timedelta(days=7)


def invite(project: Project | None = None, role: str = "") -> str:
    """Returns the link's path. With no project, the link makes an admin."""
    secret = new_secret()
    Invitation.objects.create(
        token_hash=hashed(secret), project=project, role=role, expires=timezone.now() + LIFE
    )
    return f"/join/{secret}/"


def first_admin_link() -> str | None:
    """A new link for as long as there is no admin. Earlier ones stop working."""
    if User.objects.filter(is_superuser=True, is_active=True).exists():
        return None
    Invitation.objects.filter(project=None).delete()
    return invite()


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
        Membership.objects.update_or_create(
            project=invitation.project, user=user, defaults={"role": invitation.role}
        )
