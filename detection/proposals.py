"""Runs a project's proposer on keyframes and stores its boxes."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db.models import QuerySet

from core.boxes import MOST_BOXES
from detection.corrections import threshold_for
from detection.models import Box, Candidates, Device, record_device, unused_person
from detection.sources import DETR, TRAINED
from movies.files import read_still
from movies.models import Keyframe, LockedMovie, Movie
from movies.storage.files import media
from projects.models import Project

if TYPE_CHECKING:
    from detection.proposer import Proposer

logger = logging.getLogger(__name__)

# The last one loaded, by name and subject.
_loaded: dict[tuple[str, str], "Proposer"] = {}


def proposer_name(project: Project) -> str:
    """Empty until the first movie has shown which default can be had."""
    return project.proposer or settings.PROPOSER or (DETR if project.proposer_note else "")


def proposer_of(project: Project) -> "Proposer":
    if not (project.proposer or settings.PROPOSER):
        _choose_default(project)
    name = proposer_name(project)
    if (name, project.subject) not in _loaded:
        _loaded.clear()
        _loaded[name, project.subject] = _load(name, project.subject)
    return _loaded[name, project.subject]


def _load(name: str, subject: str) -> "Proposer":
    from detection.hardware import best_choice
    from detection.proposer import load_proposer

    with media.local_copy(name) if name.startswith(TRAINED) else nullcontext(name) as source:
        proposer = replace(load_proposer(str(source), subject), name=name)
    record_device(Device.Work.PROPOSING, best_choice())
    return proposer


def _choose_default(project: Project) -> None:
    """Faster R-CNN is kept once it can be had. DETR only stands in, with a note."""
    name, note = _default()
    if note and note == project.proposer_note:
        return
    if note:
        logger.warning("%s: %s", project, note)
    unchosen = Project.objects.filter(pk=project.pk, proposer="")
    unchosen.update(proposer="" if note else name, proposer_note=note)
    project.refresh_from_db(fields=["proposer", "proposer_note"])


@cache
def _default() -> tuple[str, str]:
    """Once in a process, so that a host that stays silent does not hold up every turn."""
    from detection.proposer import default_name

    return default_name()


def awaiting_boxes(movie: Movie) -> QuerySet[Keyframe]:
    """A keyframe waits for its whole segment, since annotators may see it as soon as it has boxes."""
    waiting = movie.keyframes.filter(has_still=True, proposed=False).order_by("time_ms")
    return (
        waiting if movie.fully_cut else waiting.filter(time_ms__lte=movie.cut_to_ms - movie.segment_ms // 2)
    )


def find_candidates(proposer: "Proposer", keyframes: Sequence[Keyframe]) -> Sequence[Any]:
    from detection.calibration import FLOOR

    return proposer.propose(
        [read_still(keyframe.movie_id, keyframe.time_ms) for keyframe in keyframes], FLOOR
    )


def store_proposals(
    movie: LockedMovie, keyframes: Sequence[Keyframe], found: Sequence[Any], proposer: "Proposer"
) -> None:
    """`found` holds an (n, 5) array of corners and score for each keyframe."""
    threshold = threshold_for(movie, proposer.name, proposer.threshold)
    untouched = awaiting_boxes(movie).filter(pk__in=[keyframe.pk for keyframe in keyframes])
    still_waiting = set(untouched.values_list("pk", flat=True))
    candidates = [
        Candidates(keyframe=keyframe, threshold=threshold, boxes=boxes.round(5).tolist())
        for keyframe, boxes in zip(keyframes, found, strict=True)
        if keyframe.pk in still_waiting
    ]
    Candidates.objects.filter(keyframe__in=still_waiting).delete()
    Candidates.objects.bulk_create(candidates)
    rows = [
        (seen.keyframe, row)
        for seen in candidates
        for row in seen.boxes[:MOST_BOXES]
        if row[4] >= threshold.value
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
            model=proposer.name,
            person=person,
        )
        for person, (keyframe, (x1, y1, x2, y2, score)) in enumerate(rows, unused_person(movie))
    )
    untouched.update(proposed=True)
