"""Who may do what in a project. Every page, route and media path asks here."""

from enum import Enum

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import Http404

from projects.models import Project, Role


class Right(Enum):
    VIEW = "see this project"
    LABEL = "label"
    REVIEW = "review answers"
    RESEARCH = "use the dataset"
    MANAGE = "manage this project"


RIGHTS: dict[str, set[Right]] = {
    Role.ANNOTATOR: {Right.VIEW, Right.LABEL},
    Role.REVIEWER: {Right.VIEW, Right.LABEL, Right.REVIEW},
    Role.RESEARCHER: {Right.VIEW, Right.RESEARCH},
}


def visible_projects(user: User | AnonymousUser) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(members__user=user.pk)


def rights_in(user: User | AnonymousUser, project: Project) -> set[Right]:
    if user.is_superuser:
        return set(Right)
    return RIGHTS.get(
        project.members.filter(user=user.pk).values_list("role", flat=True).first() or "", set()
    )


def project_for(user: User | AnonymousUser, slug: str, right: Right) -> Project:
    """Someone else's project looks the same as one that does not exist."""
    try:
        if user.is_superuser:
            return Project.objects.get(slug=slug)
        project = (
            Project.objects.filter(slug=slug, members__user=user.pk).annotate(role=F("members__role")).get()
        )
    except Project.DoesNotExist:
        raise Http404("There is no such project.") from None
    if right not in RIGHTS[project.role]:
        raise PermissionDenied(f"Your role, {project.role}, may not {right.value}.")
    return project
