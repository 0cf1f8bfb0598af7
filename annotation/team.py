"""Who labels in a project, and which rounds have run out of people."""

from django.db.models import Q, QuerySet

from annotation.models import Rank
from annotation.protocols import PROTOCOLS
from projects.models import Membership, Project, Role


def team_of(project: Project) -> QuerySet[Membership]:
    """Admins may label too, but nobody waits for one who has not joined the project."""
    members = project.members.filter(role__in=[Role.ANNOTATOR, Role.REVIEWER], user__is_active=True)
    return members.exclude(user__in=project.set_aside.values("user"))


def labellers(project: Project) -> list[int]:
    return list(team_of(project).values_list("user", flat=True))


def short_of_people(project: Project) -> Q:
    """Started rounds that everyone on the team has already answered."""
    stuck = Q(rank__in=[Rank.VERIFY, Rank.PROPOSE_STARTED])
    for user_id in labellers(project):
        stuck &= Q(finished__has=user_id)
    return stuck


def needs_reviewer(project: Project) -> Q:
    indexed = Q(rank__in=[Rank.VERIFY, Rank.PROPOSE_STARTED, Rank.REVIEW])
    return indexed & (Q(rank=Rank.REVIEW) | short_of_people(project))


def people_needed(project: Project) -> int:
    """The smallest team that can settle a label without a reviewer, under every preset in use."""
    splits = project.movies.values_list("split", flat=True).distinct()
    rules = [PROTOCOLS[preset].rule for preset in {*map(project.preset_for, splits)} or {project.preset}]
    return max(max(rule.proposers, rule.quorum) for rule in rules)
