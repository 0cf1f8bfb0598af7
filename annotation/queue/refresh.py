"""Brings a task that someone holds up to date: a draft, a task fetched ahead, or an answer reopened."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from annotation.answers.verdicts import Judge, Verdict
from annotation.models import Lease, Round
from annotation.movie_lock import MovieGone, locked
from annotation.queue.leases import Task, lease
from annotation.queue.payload import describe, shows_the_same
from annotation.queue.tickets import Ticket
from annotation.rounds import rounds_by_id
from consensus.ballots import Stage
from movies.models import Movie
from projects.models import Project

SET_ASIDE = "Your answers in this project are set aside for now. Ask an admin."
ASKABLE = (Verdict.COUNTS, Verdict.OUTDATED)


def refresh(project: Project, ticket: Ticket, corrects: Any, only: Collection[int] | None) -> dict[str, Any]:
    """Says where an answer would count, and gives tasks to take this one's place if it is out of date."""
    ids = [question.round for question in ticket.questions if only is None or question.round in only]
    movie = project.movies.filter(pk=ticket.movie).first()
    labels = ticket.stage not in (Stage.BOXES, Stage.LINKS)
    if movie is None or (labels and project.set_aside.filter(user=ticket.user).exists()):
        reason = SET_ASIDE if movie else str(MovieGone())
        return {"rounds": [], "dropped": [{"round": pk, "reason": reason} for pk in ids], "tasks": []}

    rounds, verdicts = _judged(movie, ticket, ids, corrects)
    runs = _runs(movie, [round for round in rounds if verdicts[round.pk] in ASKABLE])
    tasks = [Task(movie, ticket.stage, run, UUID(ticket.task)) for run in runs]
    counting = [pk for pk in ids if verdicts[pk] == Verdict.COUNTS]
    current = len(counting) == len(ticket.questions) and all(
        shows_the_same(task, ticket, bool(corrects)) for task in tasks
    )
    return {
        "rounds": counting,
        "dropped": [{"round": pk, "reason": verdicts[pk].value} for pk in ids if verdicts[pk] not in ASKABLE],
        "tasks": None if current else [describe(task, ticket.user, ticket.chosen, ticket) for task in tasks],
    }


def resume(ticket: Ticket) -> None:
    """Leases a skipped or lapsed task again, where its slots are still free."""
    with suppress(MovieGone), locked(ticket.movie) as movie:
        ids = [question.round for question in ticket.questions]
        rounds, verdicts = _judged(movie, ticket, ids, None)
        Lease.objects.filter(user=ticket.user, round__in=ids).delete()
        free = [round for round in rounds if verdicts[round.pk] in ASKABLE]
        lease(Task(movie, ticket.stage, free, UUID(ticket.task)), ticket.user)


def _judged(
    movie: Movie, ticket: Ticket, ids: list[int], corrects: Any
) -> tuple[list[Round], dict[int, Verdict]]:
    rounds = sorted(rounds_by_id(ids).values(), key=lambda round: round.time_ms)
    judge = Judge(movie, ticket, rounds, corrects)
    gone = dict.fromkeys(ids, Verdict.REMOVED)  # an import may replace a keyframe's work
    return rounds, gone | {round.pk: judge.verdict(round, {}) for round in rounds}


def _runs(movie: Movie, rounds: Sequence[Round]) -> Iterator[list[Round]]:
    """Splits them wherever a keyframe is missing, or the tracklet has been split."""
    run: list[Round] = []
    for round in rounds:
        if run and (round.time_ms - movie.interval_ms, _person(round)) != (run[-1].time_ms, _person(run[-1])):
            yield run
            run = []
        run.append(round)
    if run:
        yield run


def _person(round: Round) -> int | None:
    return round.box.person if round.box else None
