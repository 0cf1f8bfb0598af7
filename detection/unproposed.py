"""Keyframes that go to annotators with no boxes, because no proposer knows the project's subject."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.db.models import Q

from core.subjects import COCO, class_for
from detection.known_subjects import UnknownSubject, classes_of
from detection.models import Candidates, Threshold
from detection.proposals import awaiting_boxes, proposer_name, proposer_of
from detection.sources import NO_PROPOSER, TRAINED
from movies.models import Keyframe, LockedMovie
from projects.models import Project

if TYPE_CHECKING:
    from detection.proposer import Proposer

# Neither a model nor a person has looked, so having no box does not make it empty.
UNPROPOSED = Q(candidates__threshold__model=NO_PROPOSER, checked=False)

# Proposers and subjects that were loaded in vain, which takes too long to do at every turn.
_tried: set[tuple[str, str]] = set()


def lacks_proposer(project: Project) -> bool:
    """Where only loading the proposer can tell, it goes by what a worker last found."""
    name = proposer_name(project)
    if project.whole_scene:
        return False
    if (classes := classes_of(name, project.subject)) is not None:
        return not class_for(project.subject, classes)
    latest = Threshold.objects.filter(movie__project=project).order_by("pk").last()
    return latest is not None and latest.model == NO_PROPOSER


def drawn_first(project: Project) -> bool:
    """People draw its first boxes, or did until a proposer took over."""
    if project.proposer.startswith(TRAINED) and not class_for(project.subject, COCO):
        return True
    left_to_people = Threshold.objects.filter(movie__project=project, model=NO_PROPOSER)
    return lacks_proposer(project) or left_to_people.exists()


def proposer_if_any(project: Project) -> "Proposer | None":
    name = proposer_name(project)
    classes = classes_of(name, project.subject)
    if (name, project.subject) in _tried or not (classes is None or class_for(project.subject, classes)):
        return None
    try:
        return proposer_of(project)
    except UnknownSubject:
        if name.startswith(TRAINED):  # an admin chose a run for another subject, and should be told
            raise
        _tried.add((name, project.subject))
        return None


def leave_to_people(movie: LockedMovie, keyframes: Sequence[Keyframe]) -> None:
    """In place of storing proposals."""
    threshold, _ = movie.thresholds.get_or_create(model=NO_PROPOSER, defaults={"value": 1, "default": 1})
    waiting = awaiting_boxes(movie).filter(pk__in=[keyframe.pk for keyframe in keyframes])
    Candidates.objects.filter(keyframe__in=waiting).delete()
    Candidates.objects.bulk_create(Candidates(keyframe=one, threshold=threshold, boxes=[]) for one in waiting)
    waiting.update(proposed=True)
