"""Stores a submission, and decides which of its answers count."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import IntegrityError
from rest_framework.exceptions import APIException

from annotation.answers.content_flags import is_content_flag
from annotation.answers.edges import note_moved_edges
from annotation.answers.validation import checked_body
from annotation.answers.verdicts import Judge, Verdict
from annotation.labels import Vocabulary
from annotation.models import Answer, Submission
from annotation.protocols import protocol_of
from annotation.queue.leases import end_leases
from annotation.queue.tickets import Ticket
from annotation.rounds import rounds_by_id
from annotation.states import VOTING, states_of
from consensus.ballots import Flag
from core.errors import BadInput
from movies.models import LockedMovie

LONGEST_SECONDS = 3600


class KeyReused(APIException):
    status_code = 409
    default_detail = "This key was already used for different answers. Send them with a new key."


@dataclass(frozen=True)
class Recorded:
    receipt: dict[str, Any]
    counted: list[Answer] = field(default_factory=list)
    # The times of the keyframes whose last content flag has just been taken back.
    unflagged: list[int] = field(default_factory=list)
    # Of boxes, links and decisions that count, those whose author had seen the round as it was.
    informed: list[Answer] = field(default_factory=list)


def record(movie: LockedMovie, ticket: Ticket, sent: dict[str, Any], vocabulary: Vocabulary) -> Recorded:
    digest = digest_of([ticket.task, sent["answers"]])
    if earlier := earlier_receipt(ticket.user, sent["key"], digest):
        return Recorded(earlier)

    answers = _checked_answers(ticket, sent["answers"], vocabulary)
    rounds = [answer.round for answer in answers]
    judge = Judge(movie, ticket, rounds, sent["corrects"], held=end_leases(ticket))
    verdicts = {answer.round.pk: judge.verdict(answer.round, answer.body) for answer in answers}
    counted = [answer for answer in answers if verdicts[answer.round.pk] == Verdict.COUNTS]
    for answer in counted:
        answer.counted, answer.supersedes = True, judge.previous.get(answer.round.pk)
    if ticket.may_add:
        note_moved_edges(counted, vocabulary, movie.interval_ms)
    # A content flag counts even from a task that is out of date.
    informed = [
        answer
        for answer in counted
        if ticket.stage not in VOTING
        and (answer.body.get("flag") != Flag.CONTENT or judge.informed(answer.round))
    ]

    receipt = _receipt(verdicts)
    seconds = min(sent["seconds"], LONGEST_SECONDS)
    submission = new_submission(
        movie, ticket, key=sent["key"], size=len(answers), seconds=seconds, digest=digest, receipt=receipt
    )
    for answer in answers:
        answer.submission = submission
    Answer.objects.bulk_create(answers)
    cleared = {answer.round.time_ms for answer in counted if not is_content_flag(answer.body)}
    return Recorded(receipt, counted, sorted(cleared & judge.own_flags), informed)


def digest_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def earlier_receipt(user_id: int, key: UUID, digest: str) -> dict[str, Any] | None:
    """Of the same request, if it has been taken before."""
    earlier = Submission.objects.filter(user=user_id, key=key).first()
    if earlier and earlier.digest != digest:
        raise KeyReused
    return earlier.receipt if earlier else None


def new_submission(movie: LockedMovie, ticket: Ticket, **fields: Any) -> Submission:
    try:
        return Submission.objects.create(
            user_id=ticket.user,
            project_id=movie.project_id,
            movie=movie,
            task=ticket.task,
            stage=ticket.stage,
            preset=protocol_of(movie).rule.name,
            issued=ticket.issued_at,
            **fields,
        )
    except IntegrityError as error:  # the key has just been used in another movie
        raise KeyReused from error


def note_states(movie: LockedMovie, ticket: Ticket, key: UUID, answers: Sequence[Answer]) -> None:
    """Call it once the answers have been acted on. A correction counts while the rounds stay like this."""
    rounds = list(rounds_by_id([answer.round.pk for answer in answers]).values())
    Submission.objects.filter(user=ticket.user, key=key).update(left=states_of(movie, ticket.stage, rounds))


def _receipt(verdicts: dict[int, Verdict]) -> dict[str, Any]:
    refused = [verdict for verdict in verdicts.values() if verdict != Verdict.COUNTS]
    receipt = {"counted": len(verdicts) - len(refused), "uncounted": len(refused), "message": ""}
    if not refused:
        return receipt
    reasons = " ".join(verdict.value for verdict in dict.fromkeys(refused))
    return receipt | {
        "message": f"{len(refused)} of {len(verdicts)} kept but not counted. {reasons}",
        "outdated": [round_id for round_id, verdict in verdicts.items() if verdict == Verdict.OUTDATED],
    }


def _checked_answers(ticket: Ticket, sent: Sequence[dict[str, Any]], vocabulary: Vocabulary) -> list[Answer]:
    questions = {question.round: question for question in ticket.questions}
    rounds = rounds_by_id(list(questions))
    answers = []
    for answer in sent:
        question = questions.pop(answer["round"], None)
        if question is None or question.round not in rounds:
            raise BadInput(f"Round {answer['round']} is not in this task, or is answered twice.")
        answers.append(
            Answer(
                round=rounds[question.round],
                user_id=ticket.user,
                stage=ticket.stage,
                body=checked_body(answer, question, ticket, vocabulary),
                revision=question.revision,
                counted=False,
            )
        )
    return sorted(answers, key=lambda answer: answer.round.time_ms)
