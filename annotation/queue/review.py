"""Gives a reviewer any person's labels, settled or not."""

from django.db.models import QuerySet
from django.http import Http404

from annotation.models import Round
from annotation.movie_lock import changing
from annotation.protocols import LONGEST_RUN
from annotation.queue.leases import Task
from annotation.queue.selection import run_from
from annotation.rounds import open_action_rounds, recount
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe
from projects.models import Project


def task_for_box(project: Project, box_id: int) -> Task:
    """A box that was removed as not a person may be asked for too: a label restores it."""
    viewable = Box.objects.exclude(removed=Box.Removal.EDIT).filter(
        keyframe__checked=True, keyframe__has_still=True, keyframe__status=Keyframe.Status.OPEN
    )
    asked = viewable.filter(pk=box_id, movie__project=project)
    with changing(_found(asked).movie_id) as movie:
        box = _found(asked)  # as it is under the lock
        span = (box.time_ms, box.time_ms + LONGEST_RUN * movie.interval_ms)
        tracklet = viewable.filter(movie=movie, person=box.person, time_ms__range=span)
        without_round = tracklet.exclude(rounds__kind=Round.Kind.ACTIONS).select_related("keyframe")
        recount(movie, open_action_rounds(movie, list(without_round)))
        rounds = Round.objects.filter(box__in=tracklet, kind=Round.Kind.ACTIONS).select_related(
            "box", "keyframe"
        )
        return Task(movie, Stage.REVIEW, run_from(movie, rounds.get(box=box), rounds, any_stage=True))


def _found(asked: QuerySet[Box]) -> Box:
    if box := asked.first():
        return box
    raise Http404("There is no such box, or its keyframe is not open for labelling.")
