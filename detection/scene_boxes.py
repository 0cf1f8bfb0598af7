"""A whole-scene project's boxes: on every keyframe, the whole picture once for each individual."""

from django.db.models import Count, Q, QuerySet

from core.boxes import WHOLE_PICTURE
from detection.models import Box, Individual
from movies.models import Keyframe, LockedMovie, Movie


def people_in(movie: Movie) -> list[int]:
    """Its individuals' ids. One who was added after the movie had labels need not be among them."""
    return list(movie.individuals.order_by("person").values_list("person", flat=True)) or [0]


def lacking_someone(movie: Movie) -> QuerySet[Keyframe]:
    """The keyframes that got their boxes before one of the movie's individuals was added."""
    keyframes = movie.keyframes.filter(has_still=True, proposed=True)
    return keyframes.alias(people=Count("boxes", filter=Q(boxes__removed=""))).filter(
        people__lt=len(people_in(movie))
    )


def add_scene_boxes(movie: LockedMovie, keyframes: QuerySet[Keyframe]) -> list[int]:
    """Adds those that are lacking, and leaves nothing for the boxes and links steps. Returns the times."""
    ids = dict(keyframes.order_by("time_ms").values_list("time_ms", "pk"))
    if not ids:
        return []
    if not movie.individuals.exists():
        names = enumerate(movie.project.individuals or ())
        Individual.objects.bulk_create(Individual(movie=movie, person=at, name=name) for at, name in names)
    people = people_in(movie)
    span = (min(ids) - movie.interval_ms, max(ids))
    times = set(movie.keyframes.filter(time_ms__range=span).values_list("time_ms", flat=True))
    present = set(Box.objects.present().filter(keyframe__in=keyframes).values_list("time_ms", "person"))
    corners = dict(zip(("x1", "y1", "x2", "y2"), WHOLE_PICTURE, strict=True))
    Box.objects.bulk_create(
        Box(
            keyframe_id=keyframe_id,
            movie=movie,
            time_ms=time,
            origin=Box.Origin.SCENE,
            confirmed=True,
            person=person,
            link_score=1 if time - movie.interval_ms in times else None,
            link_verified=True,
            **corners,
        )
        for time, keyframe_id in ids.items()
        for person in people
        if (time, person) not in present
    )
    keyframes.update(proposed=True, checked=True, linked=True, links_verified=True)
    return list(ids)
