"""Stores a submission, and decides which of its answers count. Callers hold its rounds' lock."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.db.models import Q
from django.utils import timezone
from rest_framework.exceptions import APIException

from annotation.checking import checked_body
from annotation.describing import revisions
from annotation.models import Answer, Round, Submission, people
from annotation.picking import lock_leases
from annotation.protocols import protocol_of
from annotation.queue import end_leases, live_leases
from annotation.reading import rounds_to_count
from annotation.rounds import outcome_if_box_stands
from annotation.tickets import Ticket
from annotation.vocabulary import Vocabulary
from consensus.ballots import FINISHED, Flag, Stage
from detection.models import Box
from formats.errors import BadInput
from movies.models import Movie
from projects import sql

LONGEST_SECONDS = 3600


class KeyReused(APIException):
    status_code = 409
    default_detail = "This key was already used for different answers. Send them with a new key."


class Verdict(Enum):
    COUNTS = ""
    LATE = "Someone else filled the slot in the meantime."
    CHANGED = "The boxes have changed since the task was given out."
    REPEAT = "You had already answered. To change an answer, send it as a correction."


@dataclass
class NewAnswer:
    """A row of Answer, without the cost of a model instance."""

    round: Round
    user_id: int
    stage: str
    body: dict[str, Any]
    revision: int
    counted: bool = False
    supersedes_id: int | None = None


@dataclass(frozen=True)
class Recorded:
    receipt: dict[str, Any]
    counted: list[NewAnswer]


def record(movie: Movie, ticket: Ticket, sent: dict[str, Any], vocabulary: Vocabulary) -> Recorded:
    digest = hashlib.sha256(json.dumps([ticket.task, sent["answers"]], sort_keys=True).encode()).hexdigest()
    leased = end_leases(ticket.user, ticket.task)
    # Submitting ends a task's leases, so while there were some this is no retry.
    if not leased and (earlier := Submission.objects.filter(user=ticket.user, key=sent["key"]).first()):
        if earlier.digest != digest:
            raise KeyReused
        return Recorded(earlier.receipt, [])

    answers = _checked_answers(ticket, sent["answers"], vocabulary)
    rounds = [answer.round for answer in answers]
    corrected = _corrected(ticket, sent["corrects"]) if sent["corrects"] else {}
    holders = _lease_holders(ticket, rounds, leased)
    verdicts: Counter[Verdict] = Counter()
    for answer, revision in zip(answers, revisions(movie, rounds), strict=True):
        previous = corrected.get(answer.round.pk)
        verdict = _judge(movie, answer, revision, previous, holders[answer.round.pk], ticket)
        verdicts[verdict] += 1
        answer.counted = verdict == Verdict.COUNTS
        answer.supersedes_id = previous.pk if previous and answer.counted else None

    counted = verdicts.pop(Verdict.COUNTS, 0)
    reasons = " ".join(verdict.value for verdict in verdicts)
    receipt = {
        "counted": counted,
        "uncounted": verdicts.total(),
        "message": f"{verdicts.total()} of {len(answers)} kept but not counted. {reasons}"
        if verdicts
        else "",
    }
    submission = {
        "key": sent["key"],
        "user_id": ticket.user,
        "project_id": movie.project_id,
        "movie_id": movie.pk,
        "task": UUID(ticket.task),
        "stage": ticket.stage,
        "preset": protocol_of(movie).rule.name,
        "size": len(answers),
        "seconds": min(sent["seconds"], LONGEST_SECONDS),
        "digest": digest,
        "receipt": receipt,
        "issued": datetime.fromtimestamp(ticket.issued, UTC),
        "received": timezone.now(),
    }
    _store(submission, answers)
    return Recorded(receipt, [answer for answer in answers if answer.counted])


def would_count(movie: Movie, ticket: Ticket) -> list[int]:
    """The task's rounds on which an answer sent now would count. It needs no lock."""
    rounds = rounds_to_count([question.round for question in ticket.questions])
    blanks = [
        NewAnswer(rounds[question.round], ticket.user, ticket.stage, {}, question.revision)
        for question in ticket.questions
        if question.round in rounds
    ]
    asked = [blank.round for blank in blanks]
    holders = _lease_holders(ticket, asked, set())
    return [
        blank.round.pk
        for blank, revision in zip(blanks, revisions(movie, asked), strict=True)
        if _judge(movie, blank, revision, None, holders[blank.round.pk], ticket) == Verdict.COUNTS
    ]


def _store(submission: dict[str, Any], answers: Sequence[NewAnswer]) -> None:
    try:
        submission_id = sql.insert_one(Submission, submission)
    except IntegrityError as error:  # the key was used for another task
        raise KeyReused from error
    rows = [{**vars(answer), "submission_id": submission_id} for answer in answers]
    for row in rows:
        row["round_id"] = row.pop("round").pk
    sql.insert(Answer, rows)


def _checked_answers(
    ticket: Ticket, sent: Sequence[dict[str, Any]], vocabulary: Vocabulary
) -> list[NewAnswer]:
    questions = {question.round: question for question in ticket.questions}
    rounds = rounds_to_count(list(questions))
    answers = []
    for answer in sent:
        question = questions.pop(answer["round"], None)
        if question is None or question.round not in rounds:
            raise BadInput(f"Round {answer['round']} is not in this task, or is answered twice.")
        answers.append(
            NewAnswer(
                round=rounds[question.round],
                user_id=ticket.user,
                stage=ticket.stage,
                body=checked_body(answer, question, ticket, vocabulary),
                revision=question.revision,
            )
        )
    return sorted(answers, key=lambda answer: answer.round.time_ms)


def _corrected(ticket: Ticket, key: Any) -> dict[int, Answer]:
    """The caller's standing answers to this task, by round."""
    if not Submission.objects.filter(user=ticket.user, key=key, task=ticket.task).exists():
        raise BadInput("“corrects” must be the key of your own earlier answers to this task.")
    rounds = [question.round for question in ticket.questions]
    own = Answer.objects.filter(round__in=rounds, submission__task=ticket.task, counted=True, correction=None)
    return {answer.round_id: answer for answer in own.order_by("pk")}


def _lease_holders(ticket: Ticket, rounds: Sequence[Round], leased: set[int]) -> dict[int, list[int]]:
    """Where the caller held a slot, it does not matter who else does."""
    holders = defaultdict(list, {round_id: [ticket.user] for round_id in leased})
    if others := [round for round in rounds if round.pk not in leased]:
        lock_leases(ticket.movie)
        live = live_leases().filter(round__in=others, stage=ticket.stage)
        for round_id, user_id in live.values_list("round", "user"):
            holders[round_id].append(user_id)
    return holders


def _judge(
    movie: Movie,
    answer: NewAnswer,
    revision: int,
    previous: Answer | None,
    holders: list[int],
    ticket: Ticket,
) -> Verdict:
    round, mine, leased = answer.round, people([ticket.user]), ticket.user in holders
    if answer.body.get("flag") == Flag.CONTENT:
        return Verdict.COUNTS
    if round.kind == Round.Kind.GOLD:
        return Verdict.COUNTS if previous or mine not in round.finished else Verdict.REPEAT
    if round.box and round.box.removed == Box.Removal.EDIT:
        return Verdict.CHANGED

    corrects = previous is not None and previous.body.get("flag") not in (Flag.CONTENT, Flag.BAD_BOX)
    if round.box is None:
        # Correcting boxes is the one case where the caller's own answer has moved the revision on.
        if revision != answer.revision and not (corrects and round.kind == Round.Kind.BOXES):
            return _unless_repeat(answer, Verdict.CHANGED)
        if previous and round.answers.filter(counted=True, pk__gt=previous.pk).exists():
            return Verdict.CHANGED
        # The round may have been answered and then reopened, for a reason that this task never showed.
        meanwhile = Q(counted=True, submission__received__gt=datetime.fromtimestamp(ticket.issued, UTC))
        if not (previous or leased) and round.answers.filter(meanwhile).exists():
            return _unless_repeat(answer, Verdict.LATE)
    if corrects or ticket.chosen:
        return Verdict.COUNTS
    if ticket.stage == Stage.REVIEW:
        return _unless_repeat(answer, Verdict.LATE) if round.stage in FINISHED else Verdict.COUNTS

    stage, wanted, finished = round.stage, round.wanted, round.finished
    if stage == Stage.BAD_BOX:
        outcome = outcome_if_box_stands(movie, round)
        stage, wanted, finished = outcome.stage, outcome.wanted, people(outcome.finished)
    if stage == ticket.stage and wanted > (0 if leased else len(holders)) and mine not in finished:
        return Verdict.COUNTS
    return _unless_repeat(answer, Verdict.LATE)


def _unless_repeat(answer: NewAnswer, verdict: Verdict) -> Verdict:
    repeat = answer.round.answers.filter(user=answer.user_id, stage=answer.stage, counted=True).exists()
    return Verdict.REPEAT if repeat else verdict
