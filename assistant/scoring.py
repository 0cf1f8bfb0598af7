"""Scores one check: what the model said about a stretch, against what people then said."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

from core.boxes import iou_matrix

SAME_BOX = 0.5


class Seen(NamedTuple):
    """One individual on one keyframe, according to the model or to people."""

    time_ms: int
    box: int
    person: int
    corners: Sequence[float]
    labels: Sequence[int]


class Times(NamedTuple):
    """For how many seconds both sides gave a label, and for how many each did."""

    both: float = 0
    model: float = 0
    people: float = 0


@dataclass(frozen=True)
class Score:
    """In seconds. All but `footage` count each individual, so that two for one second make two."""

    footage: float
    # Anyone whom either side saw, and the part of that in which both gave exactly the same.
    compared: float
    agreed: float
    labels: dict[int, Times] = field(default_factory=dict)
    # Under a team preset, the same two figures for one person against another.
    people_compared: float = 0
    people_agreed: float = 0
    # It was passed over, so only the model's side is known.
    missing: bool = False
    # For one individual's budget: rows of a box's id, the model's labels for it, and people's.
    boxes: list[list[Any]] = field(default_factory=list)

    def of(self, label: int) -> Times:
        return self.labels.get(label, Times())


def score(
    times: Sequence[int],
    step_ms: int,
    model: Sequence[Seen],
    people: Sequence[Seen],
    opinions: Iterable[Sequence[Collection[int]]] = (),
) -> Score:
    """A missed person, a box on nobody and a wrong link each count against the model.

    `opinions` gives, for each box, the labels that each annotator gave it.
    """
    seconds = step_ms / 1000
    match = _match(model, people)
    right = _rightly_linked(model, match, step_ms)
    counts: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    both = (set(box.labels) & set(true.labels) for box, true in right)
    for column, side in enumerate((both, (box.labels for box in model), (box.labels for box in people))):
        for labels in side:
            for label in labels:
                counts[label][column] += seconds
    pairs = [[set(a) == set(b) for a, b in combinations(given, 2)] for given in opinions if len(given) > 1]
    guessed = {match[box.box].box: list(box.labels) for box in model if box.box in match}
    boxes = [[box.box, guessed.get(box.box, []), list(box.labels)] for box in people]
    boxes += [[box.box, list(box.labels), []] for box in model if box.box not in match]
    return Score(
        boxes=sorted(boxes),
        footage=len(times) * seconds,
        compared=(len(model) + len(people) - len(match)) * seconds,
        agreed=sum(set(box.labels) == set(true.labels) for box, true in right) * seconds,
        labels={label: Times(*row) for label, row in counts.items()},
        people_compared=len(pairs) * seconds,
        people_agreed=sum(sum(alike) / len(alike) for alike in pairs) * seconds,
    )


def passed_over(times: Sequence[int], step_ms: int, model: Sequence[Seen]) -> Score:
    unanswered = score(times, step_ms, model, [])
    compared = max(unanswered.compared, unanswered.footage)
    return Score(unanswered.footage, compared, 0, unanswered.labels, missing=True, boxes=unanswered.boxes)


def _match(model: Sequence[Seen], people: Sequence[Seen]) -> dict[int, Seen]:
    """By the id of the model's box. A box that people kept is itself, even where several fill the picture."""
    candidates = []
    for time in {box.time_ms for box in model}:
        ours, theirs = ([box for box in side if box.time_ms == time] for side in (model, people))
        overlaps = iou_matrix([box.corners for box in ours], [box.corners for box in theirs])
        candidates += [
            (box.box == true.box, overlaps[row, column], box.box, true)
            for row, box in enumerate(ours)
            for column, true in enumerate(theirs)
            if overlaps[row, column] >= SAME_BOX
        ]
    match: dict[int, Seen] = {}
    taken = set()
    for _, _, box_id, true in sorted(candidates, key=lambda candidate: candidate[:3], reverse=True):
        if box_id not in match and true.box not in taken:
            match[box_id] = true
            taken.add(true.box)
    return match


def _rightly_linked(model: Sequence[Seen], match: dict[int, Seen], step_ms: int) -> list[tuple[Seen, Seen]]:
    """The matched boxes that follow on from the same box on both sides, or from none that both have."""
    pairs = [(box, match[box.box]) for box in model if box.box in match]
    ours = {(box.time_ms + step_ms, box.person): box.box for box, _ in pairs}
    theirs = {(true.time_ms + step_ms, true.person): box.box for box, true in pairs}
    return [
        (box, true)
        for box, true in pairs
        if ours.get((box.time_ms, box.person)) == theirs.get((true.time_ms, true.person))
    ]
