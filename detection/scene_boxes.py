"""A whole-scene project's boxes: on every keyframe, the whole picture once for each individual."""

from django.db.models import QuerySet

from detection.models import Box, Individual
from movies.models import Keyframe, LockedMovie

WHOLE_PICTURE = {"x1": 0.0, "y1": 0.0, "x2": 1.0, "y2": 1.0}


def add_scene_boxes(movie: LockedMovie, keyframes: QuerySet[Keyframe]) -> list[int]:
    """Adds those that are lacking, and leaves nothing for the boxes and links steps. Returns the times."""
    ids = dict(keyframes.order_by("time_ms").values_list("time_ms", "pk"))
    if not ids:
        return []
    names = movie.project.individuals or []
    Individual.objects.bulk_create(
        (Individual(movie=movie, person=person, name=name) for person, name in enumerate(names)),
        ignore_conflicts=True,
    )
    span = (min(ids) - movie.interval_ms, max(ids))
    times = set(movie.keyframes.filter(time_ms__range=span).values_list("time_ms", flat=True))
    present = set(Box.objects.filter(keyframe__in=keyframes).values_list("time_ms", "person"))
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
            **WHOLE_PICTURE,
        )
        for time, keyframe_id in ids.items()
        for person in range(len(names) or 1)
        if (time, person) not in present
    )
    keyframes.update(proposed=True, checked=True, linked=True, links_verified=True)
    return list(ids)
