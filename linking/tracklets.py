"""Links as stored: linked boxes on adjacent keyframes share a person id, and a chain is a tracklet."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import Case, Value, When

from core.errors import BadInput
from detection.models import Box, unused_person
from linking.individuals import cut_link, fixed_people, hold_together, make_link
from movies.models import LockedMovie, Movie

# For each linked box on the later keyframe: the earlier box's id, and a confidence.
Links = Mapping[int, tuple[int, float]]


@dataclass(frozen=True)
class Pair:
    """The boxes of a keyframe and of the one before it."""

    time_ms: int
    earlier: list[Box]
    later: list[Box]

    def links(self) -> dict[int, tuple[int, float]]:
        earlier = {box.person: box.pk for box in self.earlier}
        return {
            box.pk: (earlier[box.person], box.link_score)
            for box in self.later
            if box.link_score is not None and box.person in earlier
        }


def pairs_at(movie: Movie, times: Iterable[int]) -> list[Pair]:
    times = list(times)
    boxes: dict[int, list[Box]] = {time - step: [] for time in times for step in (0, movie.interval_ms)}
    for box in (
        Box.objects.present().filter(keyframe__movie=movie, keyframe__time_ms__in=boxes).order_by("pk")
    ):
        boxes[box.time_ms].append(box)
    return [Pair(time, boxes[time - movie.interval_ms], boxes[time]) for time in times]


def pair_at(movie: Movie, time_ms: int) -> Pair:
    return pairs_at(movie, [time_ms])[0]


def set_links(movie: LockedMovie, pair: Pair, links: Links) -> None:
    """Splits and merges tracklets, keeping names and joins. `pair` must have just been read."""
    _set_links(movie, pair, links, _fixed_boxes(movie, pair))


def _fixed_boxes(movie: Movie, pair: Pair) -> set[int]:
    """The ids of those whose person has been named or joined."""
    boxes = pair.earlier + pair.later
    fixed = fixed_people(movie, {box.person for box in boxes})
    return {box.pk for box in boxes if box.person in fixed}


def _set_links(movie: LockedMovie, pair: Pair, links: Links, fixed: set[int]) -> None:
    before = pair.links()
    kept = {later for later, link in before.items() if later in links and links[later][0] == link[0]}
    if cut := [box for box in pair.later if box.pk in fixed and box.pk in before and box.pk not in kept]:
        for box in cut:
            cut_link(movie, box.person, pair.time_ms)
        pair = pair_at(movie, pair.time_ms)
        fixed = _fixed_boxes(movie, pair)
    loose = {later: link for later, link in links.items() if fixed.isdisjoint([later, link[0]])}
    ends = ([box for box in boxes if box.pk not in fixed] for boxes in (pair.earlier, pair.later))
    _renumber(movie, Pair(pair.time_ms, *ends), loose)
    for later, link in links.items():
        if later not in loose and link != before.get(later):
            make_link(movie, link[0], later, link[1])


def _renumber(movie: LockedMovie, pair: Pair, links: Links) -> None:
    """For plain tracklets, which take the earlier box's id from the later keyframe on."""
    person_of = {box.pk: box.person for box in pair.earlier}
    renamed: dict[int, int | None] = {}
    for box in pair.later:
        if box.pk in links:
            renamed[box.person] = person_of[links[box.pk][0]]
        elif box.link_score is not None or box.person in person_of.values():
            renamed[box.person] = None
    # An imported id can come back after a gap, where it would collide with the tracklet that now takes it.
    for person in set(renamed.values()) - set(renamed):
        if person is not None:
            renamed[person] = None
    if renamed := {old: new for old, new in renamed.items() if old != new}:
        fresh = itertools.count(unused_person(movie))
        cases = [
            When(person=old, then=Value(next(fresh) if new is None else new)) for old, new in renamed.items()
        ]
        movie.boxes.filter(person__in=renamed, time_ms__gte=pair.time_ms).update(person=Case(*cases))

    rescored = [
        box for box in pair.later if box.link_score != (links[box.pk][1] if box.pk in links else None)
    ]
    for box in rescored:
        box.link_score = links[box.pk][1] if box.pk in links else None
    Box.objects.bulk_update(rescored, ["link_score"])


def suggest_links(movie: LockedMovie, pair: Pair, found: Links) -> None:
    """Takes the linker's matches wherever nobody has decided. It never splits a named or joined person."""
    verified, fixed = {box.pk for box in pair.later if box.link_verified}, _fixed_boxes(movie, pair)
    kept = {later: link for later, link in pair.links().items() if later in verified or later in fixed}
    taken = {earlier for earlier, _ in kept.values()}
    free = {later: link for later, link in found.items() if later not in verified and link[0] not in taken}
    _set_links(movie, pair, free | kept, fixed)


def verify_links(movie: LockedMovie, time_ms: int, links: Iterable[tuple[int, int]]) -> None:
    """Stores an annotator's (earlier, later) box ids as the whole truth about this pair of keyframes."""
    pair = pair_at(movie, time_ms)
    before = pair.links()
    decided = {}
    for earlier, later in links:
        if earlier not in {box.pk for box in pair.earlier} or later not in {box.pk for box in pair.later}:
            raise BadInput(f"Boxes {earlier} and {later} are not on these two keyframes.")
        decided[later] = before[later] if later in before and before[later][0] == earlier else (earlier, 1.0)
    set_links(movie, pair, decided)
    Box.objects.filter(pk__in=[box.pk for box in pair.later]).update(link_verified=True)


def drop_dangling_links(movie: LockedMovie, time_ms: int) -> None:
    """Starts a new tracklet at each box whose predecessor has been removed. A fixed person keeps their id."""
    removed = Box.objects.filter(keyframe__movie=movie, keyframe__time_ms=time_ms - movie.interval_ms)
    for person in fixed_people(movie, set(removed.exclude(removed="").values_list("person", flat=True))):
        hold_together(movie, person)
    pair = pair_at(movie, time_ms)
    set_links(movie, pair, pair.links())
