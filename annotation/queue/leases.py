"""Leases the next run of rounds to an annotator."""

import random
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation.models import LEASE, Lease, Rank, Round
from annotation.protocols import LONGEST_RUN, protocol_of
from annotation.queue import selection
from annotation.queue.tickets import Ticket
from consensus.ballots import Stage
from db import sql
from db.transactions import in_turn
from movies.models import Movie
from projects.models import Project

SKIP = timedelta(hours=8)
LONGEST_SAVE = timedelta(minutes=1)


@dataclass(frozen=True)
class Run:
    task: uuid.UUID
    movie: Movie
    stage: str
    rounds: list[Round]


def lease_work(project: Project, user_id: int, holding: Sequence[uuid.UUID] = ()) -> Run | None:
    """The user's leases on tasks other than `holding` go back to the queue first."""
    picker = selection.Picker(project, user_id, holding, gold=random.random() < project.gold_share)
    run = _lease_next(picker)
    if run is None:
        release_all_but(project, user_id, holding)
        run = _lease_next(picker)
    return run


def _lease_next(picker: selection.Picker) -> Run | None:
    while True:
        with in_turn():
            locked = picker.lock_first()
            if locked is None:
                return None
            movie, first = locked
            # Read again under the lock. Someone else may have got there first.
            rounds = run_from(movie, first, picker.like(first, last_of_run(movie, first)))
            if not rounds and (following := picker.first()) and following.movie_id == movie.pk:
                rounds = run_from(movie, following, picker.like(following, last_of_run(movie, following)))
            if rounds:
                return lease(Run(uuid.uuid4(), movie, rounds[0].stage, rounds), picker.user_id)


def lease(run: Run, user_id: int) -> Run:
    terms = {"user_id": user_id, "task": run.task, "stage": run.stage, "ends": timezone.now() + LEASE}
    sql.insert(Lease, [{"round_id": round.pk, "skipped": False, **terms} for round in run.rounds])
    return run


def release_all_but(project: Project, user_id: int, holding: Sequence[uuid.UUID]) -> None:
    over = Q(skipped=False) & ~Q(task__in=holding) | Q(skipped=True, ends__lte=timezone.now())
    Lease.objects.filter(over, user=user_id, round__project=project).delete()


def release(user_id: int, tasks: Sequence[uuid.UUID]) -> None:
    Lease.objects.filter(user=user_id, task__in=tasks, skipped=False).delete()


def renew(user_id: int, tasks: Sequence[uuid.UUID]) -> None:
    """A lease that has run out stays out: its slot may be someone else's by now."""
    live_leases().filter(user=user_id, task__in=tasks).update(ends=timezone.now() + LEASE)


def skip(user_id: int, tasks: Sequence[uuid.UUID]) -> None:
    Lease.objects.filter(user=user_id, task__in=tasks).update(skipped=True, ends=timezone.now() + SKIP)


def skipped(project: Project, user_id: int, review: bool) -> QuerySet[Lease]:
    """What the user has skipped in one of the two queues, and nobody has done since."""
    skips = Lease.objects.filter(user=user_id, skipped=True, round__project=project).exclude(round__rank=None)
    if review:
        return skips.filter(stage=Stage.REVIEW)
    return skips.filter(stage=F("round__stage")).exclude(stage=Stage.REVIEW)


def end_leases(ticket: Ticket) -> set[int]:
    """Returns the rounds on which its holder has a slot, and will until this transaction has ended."""
    ended = sql.run(
        """DELETE FROM annotation_lease
        WHERE user_id = %(user)s AND task = %(task)s AND round_id IN %(rounds)s
        RETURNING round_id, NOT skipped AND ends > %(soon)s AND ends < %(latest)s""",
        user=ticket.user,
        task=uuid.UUID(ticket.task),
        rounds=[question.round for question in ticket.questions],
        soon=timezone.now() + LONGEST_SAVE,
        latest=selection.latest_end(),
    )
    return {round_id for round_id, live in ended if live}


def live_leases() -> QuerySet[Lease]:
    return Lease.objects.filter(skipped=False, ends__gt=timezone.now(), ends__lt=selection.latest_end())


def last_of_run(movie: Movie, first: Round) -> int:
    """The latest time that a run from this round may reach."""
    single = first.box_id and first.rank != Rank.REVIEW and not protocol_of(movie).along_tracklets
    return first.time_ms + (0 if single else LONGEST_RUN - 1) * movie.interval_ms


def run_from(movie: Movie, first: Round, alike: Iterable[Round], any_stage: bool = False) -> list[Round]:
    """Those of the rounds that are on consecutive keyframes from `first`, and can be asked as one task."""
    by_time = {round.time_ms: round for round in alike}
    run: list[Round] = []
    while len(run) < LONGEST_RUN and (round := by_time.get(first.time_ms + len(run) * movie.interval_ms)):
        if run and not any_stage and may_add(movie, round) != may_add(movie, run[0]):
            break
        run.append(round)
    return run


def may_add(movie: Movie, round: Round) -> bool:
    """Where one person proposes, the first verifier may add what they missed."""
    if not (round.stage == Stage.VERIFY and round.finished == round.proposers != ""):
        return False
    rule = protocol_of(movie).rule
    return rule.proposals_vote and rule.voters > 1
