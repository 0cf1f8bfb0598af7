"""Stores a movie's parts and keyframes as they are cut.

Files are written before their rows, and outside the movie's lock: a slow bucket must not hold up saves.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from movies.files import part_name, still_name
from movies.models import Keyframe, LockedMovie, Movie, Part
from movies.sources import source_path

if TYPE_CHECKING:
    from movies import cutting


def remaining_parts(movie: Movie) -> Iterator["cutting.Part"]:
    """Cuts what is not yet stored."""
    from movies.cutting import CutPlan, cut

    if movie.fully_cut:
        return
    imported = tuple(
        movie.keyframes.filter(proposed=True).order_by("time_ms").values_list("time_ms", flat=True)
    )
    plan = CutPlan(movie.interval_ms, movie.segment_ms, movie.window, imported)
    with source_path(movie) as path:
        yield from cut(path, plan, first_part=movie.parts.count())


def lacking_stills(movie: Movie) -> QuerySet[Keyframe]:
    """Keyframes off the grid that were imported after their part had been cut."""
    return movie.keyframes.filter(
        proposed=True, has_still=False, time_ms__gte=movie.cut_from_ms, time_ms__lt=movie.cut_to_ms
    )


def late_stills(movie: Movie) -> Iterator["cutting.Still"]:
    """Cuts the stills that are lacking."""
    from movies.cutting import CutPlan, stills

    lacking = set(lacking_stills(movie).values_list("time_ms", flat=True))
    if not lacking:
        return
    plan = CutPlan(movie.interval_ms, movie.segment_ms, (min(lacking), max(lacking) + 1), tuple(lacking))
    with source_path(movie, verified=True) as path:
        yield from (still for still in stills(path, plan) if still.time_ms in lacking)


def write_still(movie: Movie, still: "cutting.Still") -> None:
    default_storage.save(still_name(movie.pk, still.time_ms), ContentFile(still.jpeg))


def write_part(movie: Movie, part: "cutting.Part") -> None:
    default_storage.save(part_name(movie.pk, part.index), ContentFile(part.proxy))
    for still in part.stills:
        write_still(movie, still)


def record_part(movie: LockedMovie, part: "cutting.Part") -> None:
    Part.objects.create(movie=movie, index=part.index, start_ms=part.start_ms, end_ms=part.end_ms)
    Keyframe.objects.bulk_create(
        (Keyframe(movie=movie, time_ms=s.time_ms, has_still=True, shot_cut=s.shot_cut) for s in part.stills),
        update_conflicts=True,  # imported labels may have made the keyframe already
        unique_fields=["movie", "time_ms"],
        update_fields=["has_still", "shot_cut"],
    )
    flag_damaged(movie, part.stills)
    if not movie.cut_to_ms:
        movie.cut_from_ms = part.start_ms
    movie.cut_to_ms = part.end_ms
    movie.save(update_fields=["cut_from_ms", "cut_to_ms"])


def flag_damaged(movie: LockedMovie, stills: Sequence["cutting.Still"]) -> None:
    """Keeps them out of the queue and of exports until an admin has looked."""
    damaged = movie.keyframes.filter(time_ms__in=[still.time_ms for still in stills if still.damaged])
    damaged.filter(status=Keyframe.Status.OPEN).update(status=Keyframe.Status.FLAGGED)


def share_cut(movie: Movie) -> float:
    start, end = movie.window or (0, movie.duration_ms or 0)
    if movie.fully_cut:
        return 1
    return min(max(movie.cut_to_ms - start, 0) / (end - start), 0.99) if end > start else 0
