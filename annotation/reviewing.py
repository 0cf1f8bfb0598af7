"""Lets a reviewer open any person's labels, settled or not."""

import uuid

from django.db import transaction
from django.http import Http404

from annotation.models import Round
from annotation.protocols import LONGEST_RUN
from annotation.queue import Run, run_from
from annotation.rounds import open_action_rounds, recount
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe, lock_movie
from projects.models import Project


@transaction.atomic
def run_for_box(project: Project, box_id: int) -> Run:
    viewable = Box.objects.present().filter(
        keyframe__checked=True, keyframe__has_still=True, keyframe__status=Keyframe.Status.OPEN
    )
    asked = viewable.filter(pk=box_id, movie__project=project)
    movie_id = asked.values_list("movie", flat=True).first()
    movie = lock_movie(movie_id) if movie_id else None
    box = asked.first()  # under the lock
    if box is None or movie is None:
        raise Http404("There is no such box, or its keyframe is not open for labelling.")
    span = (box.time_ms, box.time_ms + LONGEST_RUN * movie.interval_ms)
    tracklet = viewable.filter(movie=movie, person=box.person, time_ms__range=span)
    without_round = tracklet.exclude(rounds__kind=Round.Kind.ACTIONS).select_related("keyframe")
    recount(movie, open_action_rounds(movie, list(without_round)))
    rounds = Round.objects.filter(box__in=tracklet, kind=Round.Kind.ACTIONS)
    return Run(
        uuid.uuid4(), movie, Stage.REVIEW, run_from(movie, rounds.get(box=box), rounds, any_stage=True)
    )
