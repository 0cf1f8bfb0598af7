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
from detection.mending import mend
from detection.models import Box, Candidates, Device, Threshold, record_device, unused_person
from detection.sources import DETR, TRAINED
from detection.stored_candidates import candidates_around
from detection.tracks import LONGEST_INTERVAL_MS, REACH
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


def unseen_by(proposer: "Proposer | None", movie: Movie) -> QuerySet[Keyframe]:
    waiting = awaiting_boxes(movie)
    return waiting.exclude(candidates__threshold__model=proposer.name) if proposer else waiting


def store_proposals(
    movie: LockedMovie, keyframes: Sequence[Keyframe], found: Sequence[Any], proposer: "Proposer"
) -> None:
    """`found` holds an (n, 5) array of corners and score for each keyframe."""
    threshold = _store_candidates(movie, keyframes, found, proposer)
    waiting = awaiting_boxes(movie).filter(pk__in=[keyframe.pk for keyframe in keyframes])
    _store_boxes(movie, list(waiting), threshold)


def store_stretch(
    movie: LockedMovie,
    keyframes: Sequence[Keyframe],
    found: Sequence[Any],
    proposer: "Proposer",
    more_follow: bool,
) -> list[int]:
    """The same, for one stretch after another. Returns the times that now have their boxes.

    Boxes are mended before anyone sees them, and never after. So if `more_follow`, the last keyframes keep
    only their candidates, and get their boxes in the next call.
    """
    threshold = _store_candidates(movie, keyframes, found, proposer)
    seen = list(awaiting_boxes(movie).filter(candidates__threshold=threshold))
    if more_follow and movie.interval_ms <= LONGEST_INTERVAL_MS:
        seen = [each for each in seen if each.time_ms <= seen[-1].time_ms - REACH * movie.interval_ms]
    _store_boxes(movie, seen, threshold)
    return [keyframe.time_ms for keyframe in seen]


def _store_candidates(
    movie: LockedMovie, keyframes: Sequence[Keyframe], found: Sequence[Any], proposer: "Proposer"
) -> Threshold:
    threshold = threshold_for(movie, proposer.name, proposer.threshold)
    untouched = awaiting_boxes(movie).filter(pk__in=[keyframe.pk for keyframe in keyframes])
    still_waiting = set(untouched.values_list("pk", flat=True))
    Candidates.objects.filter(keyframe__in=still_waiting).delete()
    Candidates.objects.bulk_create(
        Candidates(keyframe=keyframe, threshold=threshold, boxes=boxes.round(5).tolist())
        for keyframe, boxes in zip(keyframes, found, strict=True)
        if keyframe.pk in still_waiting
    )
    return threshold


def _store_boxes(movie: LockedMovie, keyframes: Sequence[Keyframe], threshold: Threshold) -> None:
    times = [keyframe.time_ms for keyframe in keyframes]
    scene, _ = candidates_around(movie, times)
    rows = [
        (keyframe, row)
        for keyframe in keyframes
        for row in mend(scene, keyframe.time_ms, threshold.value)[:MOST_BOXES].tolist()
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
            model=threshold.model,
            person=person,
        )
        for person, (keyframe, (x1, y1, x2, y2, score)) in enumerate(rows, unused_person(movie))
    )
    movie.keyframes.filter(time_ms__in=times).update(proposed=True)
