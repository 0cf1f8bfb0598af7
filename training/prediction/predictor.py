"""Runs a model along footage of any length, and says who is doing what on each keyframe."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import tee

import numpy as np

from linking.linker import Linker
from linking.tracker import Sighting, identify
from movies.cutting import Still
from training.actions.detections import found_in
from training.actions.footage import Example, Footage
from training.actions.model import ActionModel, Found
from training.prediction.moments import DOUBTFUL, Moment

# A model holds something for each person that it is asked about, so it is asked about this many keyframes.
STRETCH = 120

Seen = Iterable[tuple[Example, Found]]


def watch(
    model: ActionModel,
    footage: Footage,
    linker: Linker,
    shot_cuts_ms: Collection[int],
    threshold: float,
    report: Callable[[float], None],
) -> Iterator[Moment]:
    """The footage's people are the proposer's. For a model that finds its own, its keyframes are empty."""
    seen = _in_stretches(model, footage, report)
    if model.finds_people:
        return _linked(seen, footage, linker, shot_cuts_ms, threshold)
    return (
        _moment(example, found, np.where(example.scores >= threshold, example.people, DOUBTFUL))
        for example, found in seen
    )


def _in_stretches(model: ActionModel, footage: Footage, report: Callable[[float], None]) -> Seen:
    """Each comes with the keyframes around it, through which the model follows people."""
    examples = footage.examples
    margin = 0 if model.finds_people else -(-model.spec.segment_ms // footage.interval_ms)
    for start in range(0, len(examples), STRETCH):
        report(start / len(examples))
        first = max(0, start - margin)
        stretch = replace(footage, examples=examples[first : start + STRETCH + margin])
        for index, pair in enumerate(found_in(model, stretch), first):
            if start <= index < start + STRETCH:
                report(index / len(examples))
                yield pair


def _linked(
    seen: Seen, footage: Footage, linker: Linker, shot_cuts_ms: Collection[int], threshold: float
) -> Iterator[Moment]:
    seen, to_link = tee(seen)

    def sightings() -> Iterator[Sighting]:
        pictures = footage.frames_at([example.time_ms for example in footage.examples], None)
        for (example, found), picture in zip(to_link, pictures, strict=True):
            people = np.column_stack([found.boxes, found.scores.max(1)]).astype(np.float64)
            still = Still(example.time_ms, b"", example.time_ms in shot_cuts_ms)
            yield Sighting(still, picture, people[people[:, 4] >= threshold])

    identified = identify(
        lambda start_ms: footage.source.frames(start_ms, footage.end_ms, None),
        sightings(),
        linker,
        footage.interval_ms,
    )
    for (example, found), (_, ids) in zip(seen, identified, strict=True):
        people = np.full(len(found.boxes), DOUBTFUL)
        people[found.scores.max(1).astype(np.float64) >= threshold] = ids
        yield _moment(example, found, people)


def _moment(example: Example, found: Found, people: np.ndarray) -> Moment:
    return Moment(example.time_ms, people.tolist(), found.boxes, found.scores)
