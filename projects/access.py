"""Who may do what in a project. Every page, route and media path asks here."""

from enum import Enum

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404

from projects.models import Membership, Project, Role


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
    role = Membership.objects.filter(project=OuterRef("pk"), user=user.pk).values("role")
    project = Project.objects.filter(slug=slug).annotate(role=Subquery(role)).first()
    if project is None or not (user.is_superuser or project.role):
        raise Http404("There is no such project.")
    if not user.is_superuser and right not in RIGHTS[project.role]:
        raise PermissionDenied(f"Your role, {project.role}, may not {right.value}.")
    return project
