"""Whom an individual could be joined to, and what they could be called."""

import io
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db.models import Count, Max, Min

from detection.models import Box, Individual
from linking.individuals import boxes_of
from movies.addresses import still_url
from movies.files import read_whole, still_name
from movies.models import Keyframe, Movie

if TYPE_CHECKING:
    from linking.reappearance import Sighting

# Each costs the reading of a still. They are the nearest in time, and anyone else can be joined by name.
MOST_EARLIER, MOST_LATER = 9, 3
MOST_NAMES = 500


def likely_matches(movie: Movie, person: int) -> list[dict[str, Any]]:
    """Those seen before, or who go on from the next keyframe, come ahead of those who appear later."""
    from linking.reappearance import likeness

    own = boxes_of(movie, person)
    shown = movie.boxes.present().filter(keyframe__status=Keyframe.Status.OPEN, keyframe__has_still=True)
    first = shown.filter(person=person).order_by("time_ms").first()
    if first is None:
        return []
    beside = Box.objects.present().filter(keyframe__in=own.values("keyframe")).values("person")
    apart = shown.exclude(person__in=beside).values_list("person")
    earlier = (
        apart.filter(time_ms__lt=first.time_ms).annotate(time=Max("time_ms")).order_by("-time", "person")
    )
    later = apart.annotate(time=Min("time_ms")).filter(time__gt=first.time_ms).order_by("time", "person")
    # Someone with a name is likely to come back, however long ago they left.
    named = earlier.filter(person__in=movie.individuals.values("person"))
    nearest = dict([*earlier[:MOST_EARLIER], *named[:MOST_EARLIER], *later[:MOST_LATER]])
    boxes = [boxes_of(movie, other).filter(time_ms=time)[0] for other, time in nearest.items()]
    sighting = cache(_sighting)

    def rank(box: Box) -> tuple[bool, float]:
        closest = shown.filter(person=person, time_ms__lt=box.time_ms).order_by("time_ms").last() or first
        return box.time_ms > closest.time_ms + movie.interval_ms, -likeness(sighting(closest), sighting(box))

    boxes.sort(key=rank)
    return [
        {
            "person": box.person,
            "time": box.time_ms,
            "earlier": box.time_ms < first.time_ms,
            "box": box.corners,
            "still": still_url(movie.pk, box.time_ms),
        }
        for box in boxes
    ]


def _sighting(box: Box) -> "Sighting":
    import numpy as np
    from PIL import Image

    from linking.reappearance import Sighting, colours_of

    still = read_whole(still_name(box.movie_id, box.time_ms))
    pixels = np.array(Image.open(io.BytesIO(still)).convert("RGB")) if still else None
    return Sighting(box.time_ms, box.corners, None if pixels is None else colours_of(pixels, box.corners))


def names_elsewhere(movie: Movie) -> list[str]:
    """The names in the project's other movies, commonest first."""
    others = Individual.objects.filter(movie__project=movie.project_id).exclude(movie=movie)
    counted = others.values_list("name").annotate(uses=Count("pk")).order_by("-uses", "name")
    return [name for name, _ in counted[:MOST_NAMES]]
