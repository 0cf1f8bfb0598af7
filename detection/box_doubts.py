"""Says where a keyframe's boxes may be wrong, and whether that is worth an annotator's stopping."""

from dataclasses import dataclass
from enum import StrEnum

from core.boxes import iou_matrix
from detection.tracks import MOST_MATCHED, NOBODY, Rows, Scene, cheapest, covered


class Kind(StrEnum):
    HOLE = "hole"  # fewer boxes than on both sides
    FILLED = "filled"
    DROPPED = "dropped"
    WEAK = "weak"
    COUNT = "count"


# Among this many, someone is always coming, going or half hidden, so the lesser doubts are only marked.
CROWD = 3
# Shares of the threshold at which a candidate is worth showing, among few people and in a crowd.
POSSIBLE, NEARLY = 0.6, 0.93
COVERED, SAME_PLACE = 0.5, 0.5
NEAR_SIDE = 0.08
MOST_GUESSES = 5


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    stop: bool
    guess: list[float] | None = None  # where a box may be missing


def doubts_at(time_ms: int, shown: Scene, candidates: Scene, threshold: float) -> list[Doubt]:
    """`shown` has the boxes that stand. One that scores under the threshold was filled in."""
    boxes = shown.rows[time_ms]
    few = len(boxes) < CROWD
    doubts = [Doubt(Kind.FILLED, few)] if (boxes[:, 4] < threshold).any() else []
    earlier = next(iter(candidates.beside(time_ms, -1)), NOBODY)
    weak_before = earlier[earlier[:, 4] < threshold, :4]
    here = candidates.rows.get(time_ms, NOBODY)
    likely = here[here[:, 4] >= (POSSIBLE if few else NEARLY) * threshold][:MOST_MATCHED]
    for row in [row for row in likely if covered(row, boxes) < COVERED][:MOST_GUESSES]:
        if row[4] >= threshold:
            doubts.append(Doubt(Kind.DROPPED, True, row[:4].tolist()))
        else:  # a coat on a hook is asked about once
            new = iou_matrix(row[:4], weak_before).max(initial=0) < SAME_PLACE
            doubts.append(Doubt(Kind.WEAK, few and bool(new), row[:4].tolist()))
    return _of_count(time_ms, shown, few) + doubts


def _of_count(time_ms: int, shown: Scene, few: bool) -> list[Doubt]:
    """Where the count changes, the doubt is on the side with fewer, unless the extra box is on one alone."""
    boxes, before, after = shown.rows[time_ms], shown.beside(time_ms, -1), shown.beside(time_ms, 1)
    count, sides = len(boxes), [[len(rows) for rows in side] for side in (before, after) if side]
    if len(sides) == 2 and count < min(side[0] for side in sides):
        return [Doubt(Kind.HOLE, True, _vanished(shown, before[0], boxes) if few else None)]
    if len(sides) == 2 and count > max(side[0] for side in sides):
        return [Doubt(Kind.COUNT, few)]
    if any(count < nearest <= max(further, default=nearest) for nearest, *further in sides):
        ended = before and len(before[0]) > count
        return [Doubt(Kind.COUNT, few, _vanished(shown, before[0], boxes) if ended and few else None)]
    return []


def _vanished(shown: Scene, earlier: Rows, boxes: Rows) -> list[float] | None:
    """The last box of someone who has none now, and was not about to walk out of the picture."""
    earlier = earlier[:MOST_MATCHED]
    walk = shown.walk(earlier, boxes, 1)
    stayed = {index for index, _ in cheapest(walk, walk < 1)}
    for index, row in enumerate(earlier):
        inside = row[0] > NEAR_SIDE and row[2] < 1 - NEAR_SIDE
        if index not in stayed and inside and covered(row, boxes) < COVERED:
            return list(row[:4].tolist())
    return None
