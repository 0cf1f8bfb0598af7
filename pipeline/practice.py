"""Practice: a newcomer is given gold questions in place of work, and is told each one's answer.

These tasks hold no lease, and their answers are stored apart from all that count.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet

from annotation.answers.content_flags import is_content_flag
from annotation.answers.record import LONGEST_SECONDS
from annotation.answers.validation import checked_body
from annotation.labels import vocabulary_of
from annotation.models import Answer, PracticeQuestion, Rank, Round, TimeSpent
from annotation.movie_lock import MovieGone, changing
from annotation.queue.leases import Task
from annotation.queue.payload import describe, shows_the_same
from annotation.queue.tickets import Ticket, read_ticket
from annotation.rounds import keep_away
from annotation.team import has_practice, in_practice, must_practise
from consensus.ballots import Stage
from core.errors import BadInput
from movies.models import LockedMovie
from pipeline.submit import submit
from projects.models import Membership, Project, Role
from quality.gold_marks import marks_of, solutions

# An attempt takes half of the gold questions, within these bounds, and leaves the rest for hidden tests.
SHORTEST, LONGEST = 5, 10
MOST_CONSIDERED = 2000
IN_HAND = "Answer the practice question that you have, and the next follows."
NONE_TO_SHOW = "No practice question can be shown just now. An admin can let you start without practice."
GONE = "This practice question is no longer asked."
ANSWERED = "You had already answered this practice question, and that answer stands."


@dataclass(frozen=True)
class Attempt:
    number: int
    length: int
    answered: int
    right: int
    seen_before: int

    @property
    def finished(self) -> bool:
        return self.answered >= self.length


def last_attempt(questions: Sequence[PracticeQuestion]) -> Attempt | None:
    """Of one person's questions."""
    if not questions:
        return None
    last = max(questions, key=lambda question: question.attempt)
    marked = [each for each in questions if each.attempt == last.attempt and each.right is not None]
    right, seen = sum(bool(each.right) for each in marked), sum(each.seen_before for each in marked)
    return Attempt(last.attempt, last.length, len(marked), right, seen)


@dataclass(frozen=True)
class Standing:
    # One of Membership.Practice, where "due" is anyone who must pass now. Or else "exempt" or "not_needed".
    state: str
    attempt: Attempt | None


def standings(project: Project, members: Sequence[Membership]) -> dict[int, Standing]:
    """By user id."""
    due, in_force = set(in_practice(project).values_list("user", flat=True)), has_practice(project)
    asked = defaultdict(list)
    marked = project.practice_questions.filter(user__in=[each.user_id for each in members]).exclude(
        right=None
    )
    for question in marked.defer("receipt"):
        asked[question.user_id].append(question)

    def state(member: Membership) -> str:
        if member.role != Role.ANNOTATOR or member.user.is_superuser:
            return "exempt"
        if member.user_id in due:
            return Membership.Practice.DUE
        if member.practice in (Membership.Practice.PASSED, Membership.Practice.WAIVED):
            return member.practice
        return Membership.Practice.WORKING if in_force else "not_needed"

    return {each.user_id: Standing(state(each), last_attempt(asked[each.user_id])) for each in members}


def needed_to_pass(project: Project, length: int) -> int:
    return -(-project.pass_mark * length // 100)


def attempt_length(questions: int) -> int:
    return min(questions, max(SHORTEST, min(LONGEST, questions // 2)))


def askable(project: Project) -> QuerySet[Round]:
    return project.rounds.filter(rank=Rank.GOLD, keyframe__has_still=True).select_related("box", "keyframe")


def next_question(project: Project, user_id: int, holding: Collection[UUID]) -> dict[str, Any]:
    """As `tasks/next` replies. A question stays the same until it is answered, so none can be dodged."""
    with transaction.atomic():
        asked = _locked_questions(project, user_id)
        if not in_practice(project).filter(user=user_id).exists():  # they passed while this waited
            return {"task": None, "reason": "Your practice is over.", "soon": True, "skipped": False}
        question = next((each for each in asked if each.right is None), None)
        if question and not askable(project).filter(pk=question.round_id).exists():
            asked.remove(question)
            question.delete()
            question = None
        question = question or _new_question(project, user_id, asked)
    round = askable(project).filter(pk=question.round_id).first() if question else None
    if question is None or round is None:
        return {"task": None, "reason": NONE_TO_SHOW, "soon": False, "skipped": False}
    if question.task in holding:
        return {"task": None, "reason": IN_HAND, "soon": False, "skipped": False}
    task = describe(Task(round.movie, round.stage, [round], question.task), user_id)
    place = {
        "attempt": question.attempt,
        "number": 1 + sum(each.attempt == question.attempt and each.right is not None for each in asked),
        "length": question.length,
        "needed": needed_to_pass(project, question.length),
    }
    return {"task": _as_practice(task, project, user_id) | {"practice": place}}


def _as_practice(task: dict[str, Any], project: Project, user_id: int) -> dict[str, Any]:
    ticket = replace(read_ticket(task["ticket"], user_id, project.pk), practice=True)
    return task | {"ticket": ticket.signed(), "carried": None}


def _locked_questions(project: Project, user_id: int) -> list[PracticeQuestion]:
    """Until the transaction ends, no other request of theirs can ask or mark one."""
    project.members.select_for_update().filter(user=user_id).exists()
    return list(project.practice_questions.filter(user=user_id))


def _new_question(project: Project, user_id: int, asked: list[PracticeQuestion]) -> PracticeQuestion | None:
    """One that they have not been shown if there is any, and about someone whom they have seen least."""
    rows = askable(project).order_by("pk").values_list("pk", "movie", "box__person")[:MOST_CONSIDERED]
    whom = {pk: (movie, person) for pk, movie, person in rows}
    if not whom:
        return None
    last = last_attempt(asked)
    left = whom.keys() - {each.round_id for each in asked if last and each.attempt == last.number}
    if last and left and not last.finished:
        attempt, length = last.number, last.length
    else:  # also when too many have been withdrawn to finish the last
        attempt, length, left = last.number + 1 if last else 1, attempt_length(len(whom)), set(whom)
    shown = Counter(each.round_id for each in asked)
    met = Counter(whom.get(each.round_id) for each in asked)
    chosen = min(left, key=lambda pk: (shown[pk], met[whom[pk]], random.random()))
    return project.practice_questions.create(
        user_id=user_id,
        task=uuid4(),
        round_id=chosen,
        attempt=attempt,
        length=length,
        seen_before=chosen in shown,
    )


def check_question(project: Project, ticket: Ticket) -> dict[str, Any]:
    """As `tasks/check` replies. One that has changed is dropped, and the queue gives it afresh."""
    (asked,) = ticket.questions
    question = project.practice_questions.filter(task=ticket.task).first()
    if question and question.right is not None:
        reason = ANSWERED
    elif not must_practise(project, ticket.user):
        reason = "You need no more practice."
    elif not (question and _round_as_shown(project, ticket)):
        reason = GONE
    else:
        return {"rounds": [asked.round], "dropped": [], "tasks": None}
    return {"rounds": [], "dropped": [{"round": asked.round, "reason": reason}], "tasks": []}


def _round_as_shown(project: Project, ticket: Ticket) -> Round | None:
    """Not if its answer has gained a label that was not offered, or footage near it has been flagged."""
    (asked,) = ticket.questions
    round = askable(project).filter(pk=asked.round).first()
    if round is None or round.stage != ticket.stage:
        return None
    retired = vocabulary_of(project.pk).retired
    unoffered = set(round.given or ()).difference(asked.candidates, retired)
    if ticket.stage == Stage.VERIFY and unoffered:
        return None
    return round if shows_the_same(Task(round.movie, round.stage, [round]), ticket, False) else None


def take_answer(project: Project, ticket: Ticket, sent: dict[str, Any]) -> dict[str, Any]:
    """Returns the receipt. Only the first answer to a question is marked."""
    if [answer["round"] for answer in sent["answers"]] != [ticket.questions[0].round]:
        raise BadInput(f"A practice task takes one answer, for round {ticket.questions[0].round}.")
    (answer,) = sent["answers"]
    body = checked_body(answer, ticket.questions[0], ticket, vocabulary_of(project.pk))
    if is_content_flag(body) or "unflag" in body:  # it hides the footage, whoever says so
        return submit(ticket, sent)
    try:
        with changing(ticket.movie) as movie:
            return _mark(project, movie, ticket, sent, body)
    except MovieGone:
        return _uncounted(GONE)


def _mark(
    project: Project, movie: LockedMovie, ticket: Ticket, sent: dict[str, Any], body: dict[str, Any]
) -> dict[str, Any]:
    asked = _locked_questions(project, ticket.user)
    question = next((each for each in asked if str(each.task) == ticket.task), None)
    if question and question.receipt:
        return dict(question.receipt) if question.key == sent["key"] else _uncounted(ANSWERED)
    round = _round_as_shown(project, ticket)
    if question is None or round is None:
        return _uncounted(GONE)

    vocabulary, solution = vocabulary_of(project.pk), solutions([round])[round.pk]
    unoffered = {label.number for label in project.labels.all() if not label.was_offered(ticket.issued_at)}
    answer = Answer(round=round, stage=ticket.stage, body=body)
    question.right = bool(marks_of(answer, solution, unoffered, vocabulary.groups)["gold_right"])
    keep_away(movie, Round.objects.filter(box=round.box_id), ticket.user)

    attempt = last_attempt(asked)
    assert attempt
    needed = needed_to_pass(project, attempt.length)
    outcome = "" if not attempt.finished else "passed" if attempt.right >= needed else "failed"
    if outcome == "passed":
        undecided = project.members.filter(user=ticket.user, practice__in=["", Membership.Practice.DUE])
        undecided.update(practice=Membership.Practice.PASSED)
    feedback = {
        "right": question.right,
        "labels": sorted(solution.true - unoffered),
        "answered": attempt.answered,
        "score": attempt.right,
        "length": attempt.length,
        "needed": needed,
        "outcome": outcome,
    }
    question.key = sent["key"]
    question.receipt = {"counted": 1, "uncounted": 0, "message": "", "practice": feedback}
    question.save()
    seconds = min(sent["seconds"], LONGEST_SECONDS)
    project.time_spent.create(user_id=ticket.user, kind=TimeSpent.Kind.PRACTICE, seconds=seconds)
    return dict(question.receipt)


def _uncounted(reason: str) -> dict[str, Any]:
    return {"counted": 0, "uncounted": 1, "message": reason}
