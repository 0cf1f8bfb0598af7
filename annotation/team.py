"""Who labels in a project, and which rounds have run out of people."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Rank, Round, TimeSpent
from annotation.protocols import PROTOCOLS
from annotation.steering import steering_of
from consensus.ballots import Stage
from movies.models import Keyframe
from projects.models import Membership, Project, Role


def has_practice(project: Project) -> bool:
    """A gold question that is out of the queue for a while, as when it is flagged, lets nobody slip in."""
    if not project.practice:
        return False
    gold = project.rounds.filter(kind=Round.Kind.GOLD, box__removed="").exclude(stage=Stage.SETTLED)
    return gold.exclude(keyframe__status=Keyframe.Status.EXCLUDED).exists()


def in_practice(project: Project) -> QuerySet[Membership]:
    """The annotators who must pass before they get work. Whoever has worked here before need not."""
    if not has_practice(project):
        return project.members.none()
    theirs = {"user": OuterRef("user")}
    answers = Answer.objects.filter(round__project=project, **theirs).exclude(round__kind=Round.Kind.GOLD)
    in_deleted_movies = project.time_spent.filter(kind=TimeSpent.Kind.TASKS, **theirs)
    new = Q(practice="") & ~Exists(answers) & ~Exists(in_deleted_movies)
    annotators = project.members.filter(role=Role.ANNOTATOR, user__is_superuser=False)
    return annotators.filter(new | Q(practice=Membership.Practice.DUE))


def must_practise(project: Project, user_id: int) -> bool:
    """Every task asks, so it notes who was already working, and never reads their answers again."""
    if not has_practice(project):
        return False
    member = project.members.filter(user=user_id, role=Role.ANNOTATOR, user__is_superuser=False)
    if not member.filter(practice__in=["", Membership.Practice.DUE]).exists():
        return False
    if in_practice(project).filter(user=user_id).exists():
        return True
    if has_practice(project):  # still
        member.filter(practice="").update(practice=Membership.Practice.WORKING)
    return False


def team_of(project: Project) -> QuerySet[Membership]:
    """Admins may label too, but nobody waits for one who has not joined the project, or for a newcomer."""
    members = project.members.filter(role__in=[Role.ANNOTATOR, Role.REVIEWER], user__is_active=True)
    members = members.exclude(pk__in=in_practice(project).values("pk"))
    return members.exclude(user__in=project.set_aside.values("user"))


def labellers(project: Project) -> list[int]:
    return list(team_of(project).values_list("user", flat=True))


def may_label(project: Project) -> QuerySet[User]:
    members = project.members.filter(role__in=[Role.ANNOTATOR, Role.REVIEWER]).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True)


class Teams:
    """Who is waited for in each movie: the team, or those whom it is given to, who may include admins."""

    def __init__(self, project: Project) -> None:
        self.steering, self.whole = steering_of(project), set(labellers(project))
        self.able = set(self.whole)
        if self.steering.given:
            admins = User.objects.filter(is_superuser=True, is_active=True)
            self.able.update(
                admins.exclude(pk__in=project.set_aside.values("user")).values_list("pk", flat=True)
            )

    def of(self, movie_id: int) -> set[int]:
        chosen = self.steering.given.get(movie_id)
        return self.able.intersection(chosen) if chosen else self.whole

    def exhausted(self) -> Q:
        """Started rounds that everyone who is waited for has already answered."""
        stuck, given = Q(rank__in=[Rank.VERIFY, Rank.PROPOSE_STARTED]), self.steering.given
        for user_id in sorted(self.able):
            theirs = {movie for movie, people in given.items() if user_id in people}
            if user_id in self.whole:
                others = given.keys() - theirs
                stuck &= Q(finished__has=user_id) | (Q(movie__in=others) if others else Q())
            elif theirs:
                stuck &= Q(finished__has=user_id) | ~Q(movie__in=theirs)
        return stuck


def needs_reviewer(project: Project) -> Q:
    indexed = Q(rank__in=[Rank.VERIFY, Rank.PROPOSE_STARTED, Rank.REVIEW])
    teams = Teams(project)
    unpaused = ~Q(movie__in=teams.steering.paused) if teams.steering.paused else Q()
    return indexed & unpaused & (Q(rank=Rank.REVIEW) | teams.exhausted())


def needed_under(preset: str) -> int:
    rule = PROTOCOLS[preset].rule
    return max(rule.proposers, rule.quorum)


def people_needed(project: Project) -> int:
    """The smallest team that can settle a label without a reviewer, under every preset in use."""
    splits = project.movies.values_list("split", flat=True).distinct()
    return max(map(needed_under, {*map(project.preset_for, splits)} or {project.preset}))
