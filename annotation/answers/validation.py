"""Holds an answer to the rules that the workspace follows, and gives the body to store."""

from collections.abc import Collection
from typing import Any

from annotation.answers.content_flags import UNFLAG
from annotation.labels import Vocabulary
from annotation.queue.tickets import Question, Ticket
from consensus.ballots import Flag, Stage, binding, broken_limit, too_many
from core.errors import BadInput
from projects.models import Project

# An open page learns of a retired label a little late, and its answers must not be refused for that.
RETIREMENT_GRACE_SECONDS = 15 * 60

Body = dict[str, Any]


def checked_body(answer: Body, question: Question, ticket: Ticket, vocabulary: Vocabulary) -> Body:
    if answer.get("unflag"):
        return UNFLAG
    if flag := answer.get("flag"):
        if flag != Flag.CONTENT and ticket.stage in (Stage.BOXES, Stage.LINKS):
            raise BadInput(f"The flag {flag} is for a person, not for {ticket.stage}.")
        if flag != Flag.CONTENT and Project.objects.filter(pk=ticket.project, whole_scene=True).exists():
            raise BadInput(f"The flag {flag} is about a box, and this project labels whole scenes.")
        rejected = {"no": question.candidates} if flag == Flag.NOT_PERSON else {}
        return {"flag": flag} | rejected | _note(answer)
    if ticket.stage == Stage.BOXES:
        return {"boxes": _boxes(answer)}
    if ticket.stage == Stage.LINKS:
        return {"links": _links(answer)}

    yes = set(_field(answer, "yes"))
    added = yes.difference(question.candidates)
    _refuse_unknown(added, ticket, vocabulary)
    if ticket.stage == Stage.VERIFY:
        no = set(answer.get("no", ()))
        _refuse_incomplete_votes(yes, no, question, ticket, vocabulary)
        return {"yes": sorted(yes), "no": sorted(no)} | _note(answer)
    excused = vocabulary.required_after(ticket.issued_at)
    if reason := broken_limit(binding(vocabulary.groups, excused, yes), yes):
        raise BadInput(reason)
    if ticket.stage == Stage.REVIEW:
        # A page of 0.1.0 sent a no without having shown the mark.
        says = answer.get("gold") or ("gold" in answer and question.state is not None)
        gold = {"gold": answer["gold"]} if says else {}
        return {"yes": sorted(yes), "no": sorted(set(question.candidates) - yes)} | gold
    return {"yes": sorted(yes)} | _note(answer)


def _field(answer: Body, name: str) -> list[Any]:
    if name not in answer:
        raise BadInput(f"The answer for round {answer['round']} needs “{name}” or a flag.")
    return list(answer[name])


def _note(answer: Body) -> Body:
    return {name: answer[name] for name in ("other", "note") if answer.get(name)}


def _boxes(answer: Body) -> list[Body]:
    boxes = [{"id": box["id"], "box": list(box["box"])} for box in _field(answer, "boxes")]
    named = [box["id"] for box in boxes if box["id"] is not None]
    # Readers of AVA files tell people apart by their printed corners.
    printed = {tuple(f"{value:.3f}" for value in box["box"]) for box in boxes}
    if len(set(named)) < len(named) or len(printed) < len(boxes):
        raise BadInput("The same box is on a keyframe twice.")
    return boxes


def _links(answer: Body) -> list[Body]:
    links = [dict(link) for link in _field(answer, "links")]
    if any(len({link[end] for link in links}) < len(links) for end in ("from", "to")):
        raise BadInput("A box can be linked to only one box on the adjacent keyframe.")
    return links


def _refuse_unknown(labels: Collection[int], ticket: Ticket, vocabulary: Vocabulary) -> None:
    for label in sorted(labels):
        if label not in vocabulary.ids:
            raise BadInput(f"Label {label} is not in the vocabulary.")
        retired = vocabulary.retired.get(label)
        if retired and retired.timestamp() < ticket.issued - RETIREMENT_GRACE_SECONDS:
            raise BadInput(f"The label “{vocabulary.names[label]}” has been retired.")


def _refuse_incomplete_votes(
    yes: set[int], no: set[int], question: Question, ticket: Ticket, vocabulary: Vocabulary
) -> None:
    candidates = set(question.candidates)
    if both := yes & no:
        raise BadInput(f"Label {min(both)} has both a yes and a no.")
    if unasked := (no if ticket.may_add else yes | no) - candidates:
        raise BadInput(f"Label {min(unasked)} is not one of the candidates.")
    if unanswered := candidates - yes - no:
        raise BadInput(f"The candidate “{vocabulary.names[min(unanswered)]}” needs a yes or a no.")
    if reason := too_many(vocabulary.groups, yes):
        raise BadInput(reason)
