"""Changing who works in a project."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Lease
from annotation.queue.leases import release_for_lost_rights
from core.errors import BadInput
from projects.models import Membership, Project, Role


@transaction.atomic
def set_role(project: Project, user: User, role: str) -> None:
    project.members.update_or_create(user=user, defaults={"role": role})
    release_for_lost_rights(user)


@transaction.atomic
def remove_member(project: Project, user: User) -> None:
    """Their answers and hours stay."""
    project.members.filter(user=user).delete()
    release_for_lost_rights(user)


@transaction.atomic
def set_practice(project: Project, user: User, practice: str) -> None:
    """Lets an annotator through, or has them practise whatever they have done so far."""
    member = project.members.get(user=user)
    if member.role != Role.ANNOTATOR or user.is_superuser:
        raise BadInput(f"Only annotators practise, and {user} is not one.")
    member.practice = practice
    member.save(update_fields=["practice"])
    if practice == Membership.Practice.DUE:
        Lease.objects.filter(user=user, round__project=project).delete()
