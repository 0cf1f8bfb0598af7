"""Leases the next run of rounds to an annotator."""

import random
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.models import Lease, Rank, Round, people
from annotation.protocols import LONGEST_RUN, protocol_of
from annotation.team import labellers, needs_reviewer
from consensus.ballots import Stage
from movies.models import Movie, lock_movie
from projects.models import Project

LEASE = timedelta(minutes=20)
SKIP = timedelta(hours=8)
# How long verification is kept for someone who did not propose, on a team that has such a person.
HEAD_START = timedelta(minutes=10)


@dataclass(frozen=True)
class Run:
    task: uuid.UUID
    movie: Movie
    stage: str
    rounds: list[Round]


def lease_work(project: Project, user_id: int) -> Run | None:
    mine = people([user_id])
    others = live_leases().filter(round=OuterRef("pk"), stage=OuterRef("stage"))
    taken = Subquery(others.values("round").annotate(count=Count("pk")).values("count"))
    unanswered = _never_leased(project, user_id).exclude(finished__contains=mine)
    if random.random() < project.gold_share and (run := _lease(unanswered.filter(rank=Rank.GOLD), user_id)):
        return run
    available = (
        unanswered.filter(rank__lte=Rank.BOXES).alias(taken=Coalesce(taken, 0)).filter(wanted__gt=F("taken"))
    )
    return _lease(available, user_id, prefer_others_in=project)


def lease_review(project: Project, user_id: int) -> Run | None:
    held = Exists(live_leases().filter(round=OuterRef("pk"), stage=Stage.REVIEW))
    return _lease(
        _never_leased(project, user_id).filter(needs_reviewer(project), ~held), user_id, Stage.REVIEW
    )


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


def live_leases() -> QuerySet[Lease]:
    return Lease.objects.filter(skipped=False, ends__gt=timezone.now())


def _never_leased(project: Project, user_id: int) -> QuerySet[Round]:
    mine = Lease.objects.filter(round=OuterRef("pk"), user=user_id)
    return Round.objects.filter(~Exists(mine), project=project)


def _lease(
    available: QuerySet[Round], user_id: int, stage: str = "", prefer_others_in: Project | None = None
) -> Run | None:
    ordered = available.select_related("box").order_by("rank", "position", "pk")
    while True:
        with transaction.atomic():
            first = ordered.first()
            if first is None:
                return None
            if prefer_others_in and _better_left_to_others(prefer_others_in, first, user_id):
                fresh = Q(rank=Rank.VERIFY, proposers__contains=people([user_id]))
                first = ordered.exclude(fresh, since__gt=timezone.now() - HEAD_START).first() or first
            movie = lock_movie(first.movie_id)
            # Read again under the lock. If someone else got there first, start over.
            if movie and (rounds := run_from(movie, first, available)):
                run = Run(uuid.uuid4(), movie, stage or first.stage, rounds)
                ends = timezone.now() + LEASE
                Lease.objects.bulk_create(
                    Lease(round=round, user_id=user_id, task=run.task, stage=run.stage, ends=ends)
                    for round in rounds
                )
                return run


def _better_left_to_others(project: Project, round: Round, user_id: int) -> bool:
    if round.rank != Rank.VERIFY or people([user_id]) not in round.proposers:
        return False
    return any(people([other]) not in round.proposers + round.finished for other in labellers(project))


def run_from(movie: Movie, first: Round, available: QuerySet[Round], any_stage: bool = False) -> list[Round]:
    """The rounds like `first` on consecutive keyframes, following its person if it has one."""
    single = (
        first.box and first.rank != Rank.REVIEW and not any_stage and not protocol_of(movie).along_tracklets
    )
    last_ms = first.time_ms + (0 if single else LONGEST_RUN - 1) * movie.interval_ms
    nearby = available.filter(movie=movie, kind=first.kind, time_ms__range=(first.time_ms, last_ms))
    if first.box:
        nearby = nearby.filter(box__person=first.box.person, box__removed="")
    if not any_stage:
        nearby = nearby.filter(stage=first.stage)
    by_time = {round.time_ms: round for round in nearby.select_related("box", "keyframe")}
    run: list[Round] = []
    while round := by_time.get(first.time_ms + len(run) * movie.interval_ms):
        if run and not any_stage and may_add(movie, round) != may_add(movie, run[0]):
            break
        run.append(round)
    return run


def may_add(movie: Movie, round: Round) -> bool:
    """Where one person proposes, the first verifier may add what they missed."""
    rule = protocol_of(movie).rule
    unverified = round.stage == Stage.VERIFY and round.finished == round.proposers != ""
    return rule.proposals_vote and rule.voters > 1 and unverified
