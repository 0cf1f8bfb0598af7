"""Applies an annotator's list of everyone on a keyframe."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.boxes import paired_iou
from core.errors import BadInput
from detection.models import Box, Corners, unused_person
from movies.models import Keyframe, LockedMovie, Movie

# Past these overlaps an edit counts as removing one box and adding another.
SAME_DETECTION = 0.5
NUDGE = 0.8


@dataclass
class Edits:
    added: list[Box] = field(default_factory=list)
    removed: list[Box] = field(default_factory=list)
    nudged: list[Box] = field(default_factory=list)


def apply_boxes(movie: LockedMovie, keyframe: Keyframe, drawn: Sequence[tuple[int | None, Corners]]) -> Edits:
    """A small nudge keeps a box and its labels. A larger edit makes a new box, to be labelled afresh."""
    known = {box.pk: box for box in keyframe.boxes.all()}
    named = {box_id for box_id, _ in drawn if box_id is not None}
    if strangers := named - known.keys():
        raise BadInput(f"Box {min(strangers)} is not on this keyframe.")
    unclaimed = {pk: box for pk, box in known.items() if not box.removed}
    edits = Edits()
    people = _new_people(movie)
    for box_id, corners in sorted(drawn, key=lambda entry: entry[0] is None):
        box = known[box_id] if box_id is not None and _is_same(known[box_id], corners) else None
        # Redrawing a box, or correcting an answer that added it, must not cost its labels.
        twins = (old for pk, old in unclaimed.items() if pk not in named and _is_same(old, corners))
        # Nor may the correction of that answer bring back a box that has been voted away since.
        voted_away = (old for old in known.values() if old.removed == Box.Removal.CONSENSUS)
        box = box or next(twins, None) or next((old for old in voted_away if old.corners == corners), None)
        if box is None:
            box = Box(keyframe=keyframe, movie=movie, time_ms=keyframe.time_ms, origin=Box.Origin.ANNOTATOR)
        if box.removed == Box.Removal.CONSENSUS:
            continue
        if box.pk is None or box.removed:
            box.removed, box.person = "", next(people)
            edits.added.append(box)
        else:
            del unclaimed[box.pk]
            if box.corners == corners:
                continue
            edits.nudged.append(box)
        if box.confirmed:
            box.first_confirmed = box.first_confirmed or box.corners
        box.x1, box.y1, box.x2, box.y2 = corners
        box.revision += 1
        box.save()
    edits.removed = list(unclaimed.values())
    remove_boxes(edits.removed, Box.Removal.EDIT)
    keyframe.boxes.present().filter(confirmed=False).update(confirmed=True)
    return edits


def remove_boxes(boxes: Sequence[Box], why: Box.Removal) -> None:
    Box.objects.filter(pk__in=[box.pk for box in boxes]).update(
        removed=why, link_score=None, link_verified=False
    )


def restore_box(movie: LockedMovie, box: Box) -> None:
    Box.objects.filter(pk=box.pk).update(removed="", person=unused_person(movie))


def _new_people(movie: Movie) -> Iterator[int]:
    yield from itertools.count(unused_person(movie))


def _is_same(box: Box, corners: Corners) -> bool:
    # Measured from the first confirmed position, so that many nudges cannot add up to a move.
    overlap = float(paired_iou(box.first_confirmed or box.corners, corners))
    return overlap >= (NUDGE if box.confirmed else SAME_DETECTION)
