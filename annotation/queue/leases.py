"""A lease holds one of a round's slots for someone who has been given it in a task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import BooleanField, F, Func, IntegerField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from annotation.models import Lease, Round
from annotation.queue.tickets import Ticket
from consensus.ballots import Stage
from db.transactions import in_turn
from movies.models import Movie
from projects.access import RIGHTS, Right
from projects.models import Project

LEASE = timedelta(minutes=20)
SKIP = timedelta(hours=8)
CLOCKS_DIFFER = timedelta(minutes=5)  # between the machines of one site
# These are SQL because the ORM takes longer to build the queue's subqueries than the database to run them.
LIVE = "NOT skipped AND ends BETWEEN %s AND %s"  # whether a lease holds its slot
HELD_BY = "SELECT round_id FROM annotation_lease WHERE user_id = %s"


@dataclass(frozen=True)
class Task:
    """Rounds on consecutive keyframes, asked together."""

    movie: Movie
    stage: str
    rounds: list[Round]
    id: UUID = field(default_factory=uuid4)


def live_span() -> list[Any]:
    """The values for LIVE. A lease that ends later than these was given before the clock was set back."""
    now = timezone.now()
    return [connection.ops.adapt_datetimefield_value(time) for time in (now, now + LEASE + CLOCKS_DIFFER)]


def live_leases() -> QuerySet[Lease]:
    return Lease.objects.filter(RawSQL(LIVE, live_span(), BooleanField()))


class Holders(Func):
    """Of a round's id and stage: how many people hold a slot there."""

    template, output_field = "(%(expressions)s)", IntegerField()

    def as_sql(self, *arguments: Any, **options: Any) -> Any:
        pair, values = super().as_sql(*arguments, **options)
        count = f"(SELECT COUNT(*) FROM annotation_lease WHERE (round_id, stage) = {pair} AND {LIVE})"
        return count, [*values, *live_span()]


def lease(task: Task, user_id: int) -> Task:
    """The caller holds the movie's lock."""
    terms = {"user_id": user_id, "task": task.id, "stage": task.stage, "ends": timezone.now() + LEASE}
    Lease.objects.bulk_create(Lease(round=round, **terms) for round in task.rounds)
    return task


def renew(user_id: int, tasks: Sequence[UUID]) -> None:
    """A lease that has run out stays out: its slot may be someone else's by now."""
    live_leases().filter(user=user_id, task__in=tasks).update(ends=timezone.now() + LEASE)


def release(user_id: int, tasks: Sequence[UUID]) -> None:
    Lease.objects.filter(user=user_id, task__in=tasks, skipped=False).delete()


def release_all_but(project: Project, user_id: int, holding: Sequence[UUID]) -> None:
    over = Q(skipped=False) & ~Q(task__in=holding) | Q(skipped=True, ends__lte=timezone.now())
    leases = Lease.objects.filter(over, user=user_id, round__project=project)
    if leases.exists():  # usually there are none, and reading waits for no writer
        with in_turn():
            leases.delete()


def release_for_lost_rights(user: User) -> None:
    """Returns to the queue, at once, what they hold in projects where they may no longer do it."""
    if user.is_active and user.is_superuser:
        return
    held = Lease.objects.filter(user=user)
    for right, leases in ((Right.LABEL, held), (Right.REVIEW, held.filter(stage=Stage.REVIEW))):
        roles = [role for role, rights in RIGHTS.items() if right in rights and user.is_active]
        leases.exclude(round__project__in=user.memberships.filter(role__in=roles).values("project")).delete()


def end_leases(ticket: Ticket) -> set[int]:
    """Returns the rounds in which they still held a slot, which saves asking under the movie's lock."""
    rounds = [question.round for question in ticket.questions]
    ended = f"""DELETE FROM annotation_lease
        WHERE user_id = %s AND task = %s AND round_id IN ({", ".join(["%s"] * len(rounds))})
        RETURNING round_id, {LIVE}"""
    with connection.cursor() as cursor:
        cursor.execute(ended, [ticket.user, UUID(ticket.task).hex, *rounds, *live_span()])
        return {round_id for round_id, live in cursor.fetchall() if live}


def skip(user_id: int, tasks: Sequence[UUID]) -> None:
    Lease.objects.filter(user=user_id, task__in=tasks).update(skipped=True, ends=timezone.now() + SKIP)


def skipped(project: Project, user_id: int, review: bool) -> QuerySet[Lease]:
    """What the user has skipped in one of the two queues, and nobody has done since."""
    skips = Lease.objects.filter(user=user_id, skipped=True, round__project=project).exclude(round__rank=None)
    if review:
        return skips.filter(stage=Stage.REVIEW)
    return skips.filter(stage=F("round__stage")).exclude(stage=Stage.REVIEW)
