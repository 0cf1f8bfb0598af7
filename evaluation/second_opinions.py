"""Sending a model's mistakes back to annotators, and what has become of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Q

from annotation.keyframe_stages import UNSETTLED_ROUND
from annotation.models import Round
from consensus.ballots import Stage
from consensus.models import labels_by_box
from core.errors import BadInput
from detection.models import Box
from evaluation.models import Mistake
from movies.models import Keyframe
from pipeline.doubts import box_at, send_back


@dataclass(frozen=True)
class Present:
    """The place of a mistake in the project as it stands."""

    keyframe: Keyframe | None
    box: Box | None
    labels: list[int]
    awaits_review: bool  # someone's box is there, and has been sent back
    awaits_boxes: bool  # nobody's is, and the keyframe's boxes are to be checked
    settled: bool  # the labels are final


@transaction.atomic
def send_mistake_back(mistake: Mistake) -> None:
    """To a reviewer, or to have the keyframe's boxes rechecked. Only once, even from an old tab."""
    if not Mistake.objects.filter(pk=mistake.pk, sent_back=False).update(sent_back=True):
        return
    if mistake.movie_id is None:
        raise BadInput(f"The movie {mistake.video_id} has been deleted.")
    name = (
        mistake.score.project.labels.filter(number=mistake.action_id).values_list("name", flat=True).first()
    )
    why = f"A model missed “{name}” here."
    if mistake.confidence is not None:
        x1, _, x2, _ = mistake.corners
        side = ("on the left", "in the middle", "on the right")[min(int((x1 + x2) / 2 * 3), 2)]
        where = f"{side}, where nobody had a box" if mistake.labels is None else "here"
        why = f"A model saw “{name}” {where} (score {mistake.confidence:.2f})."
    send_back(mistake.movie_id, mistake.time_ms, mistake.corners, why, mistake.person)


def present_state(mistakes: Sequence[Mistake]) -> list[Present]:
    """For a page of them."""
    places = Q(pk__in=[])
    for mistake in mistakes:
        if mistake.movie_id:
            places |= Q(movie=mistake.movie_id, time_ms=mistake.time_ms)
    keyframes = {
        (keyframe.movie_id, keyframe.time_ms): keyframe for keyframe in Keyframe.objects.filter(places)
    }
    boxes, labels = defaultdict(list), labels_by_box(box__keyframe__in=keyframes.values())
    for box in Box.objects.present().filter(keyframe__in=keyframes.values()):
        boxes[box.keyframe_id].append(box)
    rounds = Round.objects.filter(UNSETTLED_ROUND, keyframe__in=keyframes.values())
    unsettled = set(rounds.values_list("box", flat=True))
    sent_back = rounds.filter(stage=Stage.REVIEW, reason=F("doubt")).exclude(doubt="")
    in_review = set(sent_back.values_list("box", flat=True))
    states = []
    for mistake in mistakes:
        keyframe = keyframes.get((mistake.movie_id or 0, mistake.time_ms))
        there = box_at(boxes[keyframe.pk], mistake.corners, mistake.person) if keyframe else None
        state = Present(
            keyframe,
            there,
            labels[there.pk] if there else [],
            awaits_review=bool(there and there.pk in in_review),
            awaits_boxes=bool(keyframe and not there and not keyframe.checked),
            settled=not there or bool(keyframe and keyframe.ready and there.pk not in unsettled),
        )
        states.append(state)
    return states
