"""Accepts or rejects one label for one box, as an edit like any other. A verdict can be given again."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.keyframe_stages import DECIDED_ROUND, HELD, OPEN, SETTLED
from annotation.labels import vocabulary_of
from annotation.models import Answer, Round
from annotation.movie_lock import changing
from annotation.rejections import rejected_labels
from assistant.model_labels import model_labels_on
from consensus.ballots import Stage, too_many
from consensus.models import Truth, labels_by_box
from core.errors import BadInput
from detection.models import Box
from movies.models import Keyframe
from timeline.edits.submit import submit_edit

ACCEPTED, REJECTED, NO_VERDICT = "accepted", "rejected", ""


def undecided(boxes: QuerySet[Box]) -> QuerySet[Box]:
    """Those that nobody has labelled or is being asked about, in training movies and not withheld."""
    held = Keyframe.objects.filter(HELD, ~SETTLED, status=OPEN, pk=OuterRef("keyframe"))
    decided = Round.objects.filter(DECIDED_ROUND, box=OuterRef("pk"))
    labelled = Truth.objects.filter(box=OuterRef("pk"))
    return boxes.filter(Exists(held), ~Exists(decided), ~Exists(labelled), removed="")


def verdicts_on(boxes: Sequence[Box], label: int) -> dict[int, str]:
    """By box, whoever gave it and wherever."""
    truth, rejected = labels_by_box(box__in=boxes), rejected_labels(box__in=boxes)
    return {
        box.pk: ACCEPTED if label in truth[box.pk] else REJECTED if label in rejected[box.pk] else NO_VERDICT
        for box in boxes
    }


def kept_beside(boxes: Sequence[Box], label: int) -> dict[int, list[int]]:
    """By box, the model's labels that can go with this one. As on the timeline, accepting keeps them."""
    kept: dict[int, list[int]] = {box.pk: [] for box in boxes}
    if not boxes:
        return kept
    project = boxes[0].movie.project_id
    groups = vocabulary_of(project).groups
    # A group often allows several labels that nobody ever gives together, such as sitting and sleeping.
    rivals = {number for group in groups if label in group.labels for number in group.labels}
    together = Truth.objects.filter(label__project=project, box__truth__label__number=label)
    rivals -= set(together.values_list("label__number", flat=True).distinct())
    barred = {label, *rivals, *(number for group in groups for number in group.retired)}
    for movie in {box.movie for box in boxes}:
        keyframes = movie.keyframes.filter(pk__in=[box.keyframe_id for box in boxes])
        for box, (labels, _) in model_labels_on(movie, keyframes).items():
            for other in labels if box in kept else ():
                if other not in barred and not too_many(groups, {label, other, *kept[box]}):
                    kept[box].append(other)
    return kept


def give_verdict(box: Box, label: int, verdict: str, user: int, shown: Sequence[int]) -> None:
    """It takes the place of the user's earlier one. `shown` are the model's labels that they saw."""
    with changing(box.movie_id):
        box.refresh_from_db()
        if (earlier := verdicts_on([box], label)[box.pk]) == verdict:
            return
        if earlier:
            _edit(box, user, undo=_own_verdict(box, label, user))
        if not verdict:
            return
        if not undecided(Box.objects.filter(pk=box.pk)).exists():
            raise BadInput(
                "This moment has since been labelled, asked about or withheld. Open it in the movie."
            )
        place = {"person": box.person, "first": box.time_ms}
        change: dict[str, Any] = {"do": "reject", **place, "label": label}
        if verdict == ACCEPTED:
            add = [label, *(other for other in kept_beside([box], label)[box.pk] if other in shown)]
            change = {"do": "label", **place, "last": box.time_ms, "add": add, "remove": []}
            change["model_in_view"] = True  # the model chose what to show
        _edit(box, user, changes=[change])


def _own_verdict(box: Box, label: int, user: int) -> uuid.UUID:
    """The key of the edit that gave it, which must have done nothing else."""
    about = Q(counted=True) | Q(body__rejection=True, body__no=[label])
    answers = Answer.objects.filter(about, round__box=box, stage=Stage.REVIEW, correction=None)
    last = answers.order_by("pk").values_list("user", "submission__key", "submission__size").last()
    if last is None or last[0] != user or last[2] != 1:
        raise BadInput("That was decided by someone else, or on the timeline. Change it in the movie.")
    return last[1]


def _edit(box: Box, user: int, **asked: Any) -> None:
    sent: dict[str, Any] = {
        "key": uuid.uuid4(),
        "seen": None,
        "tab": None,
        "changes": [],
        "undo": None,
    } | asked
    if not (receipt := submit_edit(box.movie_id, user, sent))["counted"]:
        raise BadInput(receipt["message"])
