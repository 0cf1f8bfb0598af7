"""Takes an edit: carries out all of it or none, and stores it for good, in one transaction."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from django.db import transaction

from annotation.answers.record import digest_of, earlier_receipt, new_submission
from annotation.labels import vocabulary_of
from annotation.movie_lock import changing
from annotation.queue.refresh import SET_ASIDE
from annotation.queue.tickets import Ticket
from consensus.ballots import Stage
from core.errors import BadInput
from timeline.edits import acceptance, boxes, individuals, labels, rejections
from timeline.edits.clashes import refuse_clashes, touches
from timeline.edits.editor import Change, Editor, Outdated, Step
from timeline.models import Edit

# For each kind of step: how to carry it out, and how to turn one that was carried out into its inverse.
STEPS: dict[str, tuple[Callable[[Editor, Step], Step], Callable[[Step], Step]]] = {
    "label": (labels.perform, labels.inverse),
    "reject": (rejections.perform, rejections.inverse),
    "box": (boxes.perform, boxes.inverse),
    "empty": (acceptance.perform_empty, acceptance.inverse_empty),
    "transfer": (individuals.transfer, individuals.inverse_transfer),
    "name": (individuals.name, individuals.inverse_name),
}
PLANS: dict[str, Callable[[Editor, Change], list[Step]]] = {
    "box": lambda editor, change: [boxes.plan(editor, change)],
    "empty": acceptance.plan_empty,
    "reject": rejections.plan,
    "join": individuals.plan_join,
    "split": individuals.plan_split,
    "name": individuals.plan_name,
}
LARGEST_SIZE = 32_767  # all that `Submission.size` holds


def submit_edit(movie_id: int, user_id: int, sent: dict[str, Any]) -> dict[str, Any]:
    """Returns the receipt."""
    asked = {"undo": str(sent["undo"])} if sent["undo"] else {"changes": sent["changes"]}
    digest = digest_of([movie_id, asked])
    with changing(movie_id) as movie:
        if receipt := earlier_receipt(user_id, sent["key"], digest):
            return receipt
        if movie.project.set_aside.filter(user=user_id).exists():
            raise BadInput(SET_ASIDE)
        if movie.project.whole_scene and {change["do"] for change in sent["changes"]} - {"label", "reject"}:
            raise BadInput("A whole-scene project has no boxes, and its individuals are the project's.")
        task = str(sent["tab"] or sent["key"])
        ticket = Ticket(task, user_id, movie.project_id, movie.pk, Stage.REVIEW, time.time(), [])
        fields = {"size": 0, "seconds": 0, "receipt": {}}
        submission = new_submission(movie, ticket, key=sent["key"], digest=digest, **fields)
        editor = Editor(movie, ticket, submission, vocabulary_of(movie.project_id))
        try:
            with transaction.atomic():
                edit = _carry_out(editor, sent)
            submission.receipt = {"counted": True, "message": "", "person": edit.person}
        except Outdated as reason:
            edit = Edit(steps=[], touched=[])
            submission.receipt = {"counted": False, "message": str(reason), "person": None}
        edit.submission, edit.asked = submission, asked
        edit.save()
        submission.size = min(submission.answers.count(), LARGEST_SIZE)
        submission.save(update_fields=["receipt", "size"])
        return submission.receipt


def _carry_out(editor: Editor, sent: dict[str, Any]) -> Edit:
    planned = _undoing(editor, sent["undo"]) if sent["undo"] else _planned(editor, sent["changes"])
    steps = [STEPS[step["do"]][0](editor, step) for step in planned]
    touched = list(touches(steps, editor.movie.interval_ms))
    if sent["seen"] is not None:
        refuse_clashes(editor, touched, sent["seen"], sent["tab"])
    return Edit(steps=steps, touched=touched, alias=editor.alias, person=editor.made)


def _planned(editor: Editor, changes: Sequence[Change]) -> Iterator[Step]:
    """Each is planned only once those before it have been carried out."""
    for kind, alike in groupby(changes, lambda change: change["do"]):
        if kind == "label":
            yield labels.plan(editor, list(alike))
        else:
            for change in alike:
                yield from PLANS[kind](editor, change)


def _undoing(editor: Editor, key: Any) -> Iterator[Step]:
    """To redo an edit is to undo its undoing."""
    own = Edit.objects.filter(submission__user=editor.ticket.user, submission__movie=editor.movie)
    edit = own.filter(submission__key=key).first()
    if edit is None or not edit.steps:
        raise Outdated("The edit that this undoes did not count, or is not yours.")
    if own.filter(asked__undo=str(key), submission__receipt__counted=True).exists():
        raise Outdated("That edit has already been undone.")
    return (STEPS[step["do"]][1](step) for step in reversed(edit.steps))
