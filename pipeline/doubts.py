"""Reopens settled work that someone has reason to doubt, such as a model's disagreement with it."""

from collections.abc import Sequence

from django.db.models import Max
from django.utils.text import Truncator

from annotation.models import LONGEST_REASON, Rank, Round
from annotation.movie_lock import changing
from annotation.rounds import open_action_rounds, recount
from core.boxes import paired_iou
from core.errors import BadInput
from detection.edits import SAME_DETECTION
from detection.models import Box, Corners
from movies.models import Keyframe, LockedMovie
from pipeline.stages import advance


def box_at(boxes: Sequence[Box], corners: Corners, person: int | None = None) -> Box | None:
    """The person whom `corners` outline, if they have one of these boxes. In a whole scene, `person` says."""
    boxes = [box for box in boxes if person in (None, box.person)]
    overlaps = {box: float(paired_iou(box.corners, corners)) for box in boxes}
    return max(
        (box for box in boxes if overlaps[box] >= SAME_DETECTION), key=overlaps.__getitem__, default=None
    )


def send_back(
    movie_id: int, time_ms: int, corners: Corners, why: str, person: int | None = None
) -> Box | None:
    """Has a reviewer decide the labels of the person at `corners`, whose box it returns.

    Where nobody has a box there, the keyframe goes back to the boxes step.
    """
    with changing(movie_id) as movie:
        shown = movie.keyframes.filter(status=Keyframe.Status.OPEN, has_still=True, proposed=True)
        keyframe = shown.filter(time_ms=time_ms).first()
        if keyframe is None:
            raise BadInput("Nobody can look at that keyframe: it has no footage, or was flagged or excluded.")
        if box := box_at(list(keyframe.boxes.present()), corners, person):
            _review_labels(movie, box, why)
        elif movie.project.whole_scene:
            raise BadInput("That individual is no longer in the project.")
        else:
            _recheck_boxes(movie, keyframe, why)
        return box


def _review_labels(movie: LockedMovie, box: Box, why: str) -> None:
    round = box.rounds.filter(kind=Round.Kind.ACTIONS).first() or open_action_rounds(movie, [box])[0]
    round.doubt = _with_earlier(why, round.doubt if round.reason == round.doubt else "")
    round.doubted_after = round.answers.aggregate(last=Max("pk", default=0))["last"]
    round.save(update_fields=["doubt", "doubted_after"])
    recount(movie, [round])


def _recheck_boxes(movie: LockedMovie, keyframe: Keyframe, why: str) -> None:
    movie.keyframes.filter(pk=keyframe.pk).update(checked=False)
    advance(movie, [keyframe.time_ms])
    round = keyframe.rounds.get(kind=Round.Kind.BOXES)
    round.reason, round.rank = _with_earlier(why, round.reason), Rank.REOPENED
    round.save(update_fields=["reason", "rank"])


def _with_earlier(why: str, waiting: str) -> str:
    return waiting if why in waiting else Truncator(f"{why} {waiting}".strip()).chars(LONGEST_REASON)
