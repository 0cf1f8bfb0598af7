"""An individual is a person id whose boxes are held together by links, and across gaps by joins.

Once someone has named or joined it, its id is fixed: relinking may add boxes to it and take them away again,
but a name stays with the box at which it was given, and the two boxes of a join stay together.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from django.db.models import QuerySet

from db.bulk import update_rows
from detection.models import Box, unused_person
from movies.models import LockedMovie, Movie


def boxes_of(movie: Movie, person: int) -> QuerySet[Box]:
    return Box.objects.present().filter(movie=movie, person=person)


def fixed_people(movie: Movie, people: Collection[int]) -> set[int]:
    """Those of `people` whom someone has named or joined."""
    if not people:
        return set()
    named = movie.individuals.filter(person__in=people).values_list("person", flat=True)
    joined = movie.boxes.filter(person__in=people, joined_ms__isnull=False).values_list("person", flat=True)
    return set(named.union(joined))


def seen_together(movie: Movie, person: int, other: int) -> int | None:
    """The first time at which both have a box."""
    shared = boxes_of(movie, person).filter(time_ms__in=boxes_of(movie, other).values("time_ms"))
    return shared.order_by("time_ms").values_list("time_ms", flat=True).first()


def hold_together(movie: LockedMovie, person: int) -> list[Box]:
    """Drops links and joins to boxes that have gone, and joins what is then apart. Returns the boxes."""
    boxes = list(boxes_of(movie, person).only("time_ms", "link_score", "joined_ms").order_by("time_ms"))
    times, changed = {box.time_ms for box in boxes}, set()
    for box in boxes:
        if box.link_score is not None and box.time_ms - movie.interval_ms not in times:
            box.link_score = None
            changed.add(box)
        if box.joined_ms is not None and box.joined_ms not in times:
            box.joined_ms = None
            changed.add(box)
    parts = _parts(boxes, movie.interval_ms)
    for earlier, box in pairwise(boxes):
        if parts[box.time_ms] == box.time_ms:  # nothing before it leads to it
            box.joined_ms = earlier.time_ms
            changed.add(box)
    if changed:
        update_rows(list(changed), ["link_score", "joined_ms"])
    movie.boxes.filter(person=person, joined_ms__isnull=False).exclude(removed="").update(joined_ms=None)
    return boxes


def cut_link(movie: LockedMovie, person: int, time_ms: int) -> None:
    """Unlinks a fixed individual's box from the one before. What only that link held gets a new id."""
    boxes = hold_together(movie, person)
    later = next(box for box in boxes if box.time_ms == time_ms)
    later.link_score = None
    later.save(update_fields=["link_score"])
    named_at = movie.individuals.filter(person=person).values_list("time_ms", flat=True).first() or 0
    parts = _parts(boxes, movie.interval_ms)
    kept = parts[min(parts, key=lambda time: abs(time - named_at))]
    if apart := [box.pk for box in boxes if parts[box.time_ms] != kept]:
        Box.objects.filter(pk__in=apart).update(person=unused_person(movie))


def make_link(movie: LockedMovie, earlier_id: int, later_id: int, score: float) -> None:
    """Links two boxes, unless that would put someone in two places at once, or give them two names."""
    people = dict(Box.objects.filter(pk__in=[earlier_id, later_id]).values_list("pk", "person"))
    kept, merged = people[earlier_id], people[later_id]
    if kept != merged:
        named = set(movie.individuals.filter(person__in=[kept, merged]).values_list("person", flat=True))
        if len(named) == 2 or seen_together(movie, kept, merged) is not None:
            return
        if merged in named or fixed_people(movie, [kept, merged]) == {merged}:
            kept, merged = merged, kept
        for person in (kept, merged):  # an imported id can have gaps that no join records yet
            hold_together(movie, person)
        boxes_of(movie, merged).update(person=kept)
    Box.objects.filter(pk=later_id).update(link_score=score)


def _parts(boxes: Sequence[Box], step: int) -> dict[int, int]:
    """For the time of each of these boxes, which are in order, the first time that links and joins reach."""
    towards: dict[int, int] = {}

    def first(time: int) -> int:
        while towards[time] != time:
            towards[time] = towards[towards[time]]
            time = towards[time]
        return time

    for box in boxes:
        ends = [box.joined_ms, None if box.link_score is None else box.time_ms - step]
        reached = [first(end) for end in ends if end is not None]
        towards.update(dict.fromkeys([*reached, box.time_ms], min(reached, default=box.time_ms)))
    return {box.time_ms: first(box.time_ms) for box in boxes}
