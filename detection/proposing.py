"""Runs a project's proposer on keyframes and stores its boxes."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db.models import QuerySet

from detection.models import Box, unused_person
from movies.models import Keyframe, Movie
from projects.models import Project

if TYPE_CHECKING:
    from detection.proposer import Proposer

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1)
def _loaded(name: str, subject: str) -> "Proposer":
    from detection.proposer import load_proposer

    return load_proposer(name, subject)


def proposer_of(project: Project) -> "Proposer":
    """Where nobody has chosen one, the first that loads is kept, so that later movies match."""
    if name := project.proposer or settings.PROPOSER:
        return _loaded(name, project.subject)

    from detection.proposer import load_default

    proposer, note = load_default(project.subject)
    if note:
        logger.warning("%s: %s", project, note)
    Project.objects.filter(pk=project.pk, proposer="").update(proposer=proposer.name, proposer_note=note)
    return proposer


def awaiting_boxes(movie: Movie) -> QuerySet[Keyframe]:
    """A keyframe waits for its whole segment, since annotators may see it as soon as it has boxes."""
    waiting = movie.keyframes.filter(has_still=True, proposed=False).order_by("time_ms")
    return (
        waiting if movie.fully_cut else waiting.filter(time_ms__lte=movie.cut_to_ms - movie.segment_ms // 2)
    )


def store_proposals(movie: Movie, keyframes: Sequence[Keyframe], found: Sequence[Any], model: str) -> None:
    """`found` holds an (n, 5) array of corners and score for each keyframe."""
    untouched = awaiting_boxes(movie).filter(pk__in=[keyframe.pk for keyframe in keyframes])
    still_waiting = set(untouched.values_list("pk", flat=True))
    rows = [
        (keyframe, row)
        for keyframe, boxes in zip(keyframes, found, strict=True)
        if keyframe.pk in still_waiting
        for row in boxes.tolist()
    ]
    Box.objects.bulk_create(
        Box(
            keyframe=keyframe,
            movie=movie,
            time_ms=keyframe.time_ms,
            x1=x1,
            y1=y1,
            x2=x2,
            y2=y2,
            score=score,
            origin=Box.Origin.PROPOSER,
            model=model,
            person=person,
        )
        for person, (keyframe, (x1, y1, x2, y2, score)) in enumerate(rows, unused_person(movie))
    )
    untouched.update(proposed=True)
