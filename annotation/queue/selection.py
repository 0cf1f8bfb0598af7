"""Chooses someone's next task: the first round that is open to them, and those that follow it."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from threading import Lock

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from annotation.models import Rank, Round
from annotation.movie_lock import MovieGone, locked
from annotation.protocols import LONGEST_RUN, protocol_of
from annotation.queue.leases import HELD_BY, Holders, Task, lease, live_leases
from annotation.steering import steering_of
from annotation.team import needs_reviewer, team_of
from consensus.ballots import Stage
from db.lookups import Has
from movies.models import Movie
from projects.models import Project

# How long verification is kept for someone who did not propose, on a team that has such a person.
HEAD_START = timedelta(minutes=10)
PATIENCE_S = 0.25
FEW_MOVIES = 10

_looking = Lock()


def lease_work(project: Project, user_id: int, movie: Movie | None = None) -> Task | None:
    steering = steering_of(project)
    closed = steering.closed_to(user_id)
    if random.random() < project.gold_share:
        # One from a movie that is closed to them would give itself away.
        new = outside(closed, _not_held_by(user_id, movie)).exclude(finished__has=user_id)
        gold = new.filter(kind=Round.Kind.GOLD, rank__isnull=False)
        if task := _lease_first(
            project, gold, lambda: _in_order(project, gold).filter(rank=Rank.GOLD).first(), user_id
        ):
            return task
    work = open_to(user_id, movie)
    if movie:
        parts: Iterable[tuple[QuerySet[Round], int | None]] = [] if movie.pk in closed else [(work, movie.pk)]
    else:
        parts = _steered(project, work, steering.ahead_for(user_id), closed)
    for part, movie_id in parts:
        queue = _in_order(project if movie or not movie_id else None, part)
        find = partial(_first_work, project, queue, user_id, steering.given.get(movie_id or 0))
        if task := _lease_first(project, part, find, user_id):
            return task
    return None


def _steered(
    project: Project, work: QuerySet[Round], ahead: list[set[int]], closed: set[int]
) -> Iterator[tuple[QuerySet[Round], int | None]]:
    """The parts of the queue to try in turn, each with its movie if it has just one.

    The queue's index knows nothing of movies, so it serves only where it has few movies to pass over.
    """
    passed = closed.union(*ahead)
    rest = set(project.movies.values_list("pk", flat=True)) - passed if len(passed) > FEW_MOVIES else None
    by_movie = rest is not None and len(rest) < len(passed)
    for tier in [*ahead, rest or set()] if by_movie else ahead:
        with_work = project.movies.filter(Exists(work.filter(movie=OuterRef("pk"))), pk__in=tier)
        ids, last = with_work.order_by("pk").values_list("pk", flat=True), 0
        while last := ids.filter(pk__gt=last).first() or 0:
            yield work.filter(movie=last), last
    if not by_movie:
        yield outside(closed, work), None


def outside(movies: Collection[int], rounds: QuerySet[Round]) -> QuerySet[Round]:
    return rounds.exclude(movie__in=movies) if movies else rounds


def open_to(user_id: int, movie: Movie | None) -> QuerySet[Round]:
    """The work that they could be given now, but for steering: in that movie, or else in any project."""
    new = _not_held_by(user_id, movie).exclude(finished__has=user_id)
    return new.filter(rank__lte=Rank.BOXES, wanted__gt=Holders("pk", "stage"))


def lease_review(project: Project, user_id: int, movie: Movie | None = None) -> Task | None:
    held = Exists(live_leases().filter(round=OuterRef("pk"), stage=Stage.REVIEW))
    waiting = _not_held_by(user_id, movie).filter(needs_reviewer(project), ~held)
    first = steering_of(project).first
    for part in [waiting.filter(movie__in=first), waiting] if first else [waiting]:
        if task := _lease_first(project, part, _in_order(project, part).first, user_id, Stage.REVIEW):
            return task
    return None


def _not_held_by(user_id: int, movie: Movie | None) -> QuerySet[Round]:
    return (movie.rounds if movie else Round.objects).exclude(pk__in=RawSQL(HELD_BY, [user_id]))


def _in_order(project: Project | None, rounds: QuerySet[Round]) -> QuerySet[Round]:
    """Without a project, the database sorts one movie's rounds, and does not scan the queue for them."""
    return (
        (rounds.filter(project=project) if project else rounds)
        .select_related("box")
        .order_by("rank", "position", "pk")
    )


def _first_work(
    project: Project, queue: QuerySet[Round], user_id: int, chosen: list[int] | None
) -> Round | None:
    first = queue.first()
    if first is None or first.rank != Rank.VERIFY or user_id not in first.proposers:
        return first
    newcomers = (
        team_of(project)
        .filter(Q(user__in=chosen) if chosen else Q())
        .exclude(Has(OuterRef("proposers"), F("user")))
        .exclude(Has(OuterRef("finished"), F("user")))
    )
    own = Q(rank=Rank.VERIFY, proposers__has=user_id, since__gt=timezone.now() - HEAD_START)
    return queue.exclude(own & Exists(newcomers)).first() or first


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Threads that look at once all find the same round, and all but a few must look again under the lock.

    It only saves work, so nobody waits long for a thread that is stuck behind a busy movie.
    """
    with ExitStack() as stack:
        if _looking.acquire(timeout=PATIENCE_S):
            stack.callback(_looking.release)
        yield


@_one_at_a_time()
def _lease_first(
    project: Project,
    available: QuerySet[Round],
    find_first: Callable[[], Round | None],
    user_id: int,
    stage: str = "",
) -> Task | None:
    first = find_first()
    while first:
        # A lease that a crash undoes is only one that has lapsed early.
        with suppress(MovieGone), locked(first.movie_id, durable=False) as movie:
            movie.project = project
            # Someone else may have got there during the wait for the lock. Once it is held, nobody can.
            while first and first.movie_id == movie.pk:
                if run := run_from(movie, first, _alike(movie, first, available)):
                    return lease(Task(movie, stage or first.stage, run), user_id)
                first = find_first()
            continue
        first = find_first()
    return None


def _alike(movie: Movie, first: Round, available: QuerySet[Round]) -> QuerySet[Round]:
    """Those at the same stage that a run from `first` could reach, about the same person if any."""
    single = first.box_id and first.rank != Rank.REVIEW and not protocol_of(movie).along_tracklets
    last_ms = first.time_ms + (0 if single else LONGEST_RUN - 1) * movie.interval_ms
    span, same = (first.time_ms, last_ms), {"kind": first.kind, "stage": first.stage}
    if first.box:  # by the tracklet's index, or the database would try everyone on those keyframes
        tracklet = {"box__movie": movie, "box__person": first.box.person, "box__time_ms__range": span}
        return available.filter(**same, **tracklet).select_related("box")
    return available.filter(**same, movie=movie, time_ms__range=span).select_related("keyframe")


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
    rule = protocol_of(movie).rule
    answered = set(round.finished).difference(round.shown_to or ()).union(round.proposers)
    first_vote = round.stage == Stage.VERIFY and sorted(answered) == round.proposers != []
    return first_vote and rule.proposals_vote and rule.voters > 1
