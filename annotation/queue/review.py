"""Gives a reviewer what consensus could not settle, or any person's labels, settled or not."""

import uuid

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import Http404

from annotation.models import Lease, Round
from annotation.protocols import LONGEST_RUN
from annotation.queue.leases import Run, last_of_run, lease, live_leases, run_from
from annotation.rounds import open_action_rounds, recount
from annotation.team import needs_reviewer
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe, lock_movie
from projects.models import Project


def lease_review(project: Project, user_id: int) -> Run | None:
    mine = Exists(Lease.objects.filter(round=OuterRef("pk"), user=user_id))
    held = Exists(live_leases().filter(round=OuterRef("pk"), stage=Stage.REVIEW))
    available = project.rounds.filter(needs_reviewer(project), ~mine, ~held).select_related("box", "keyframe")
    while first := available.order_by("rank", "position", "pk").first():
        assert first.box
        with transaction.atomic():
            if movie := lock_movie(first.movie_id):
                # Read again under the lock. If someone else got there first, start over.
                alike = available.filter(
                    movie=movie,
                    time_ms__range=(first.time_ms, last_of_run(movie, first)),
                    stage=first.stage,
                    box__person=first.box.person,
                    box__removed="",
                )
                if rounds := run_from(movie, first, alike):
                    return lease(Run(uuid.uuid4(), movie, Stage.REVIEW, rounds), user_id)
    return None


@transaction.atomic
def run_for_box(project: Project, box_id: int) -> Run:
    """A box that was removed as not a person may be asked for too: a label restores it."""
    viewable = Box.objects.exclude(removed=Box.Removal.EDIT).filter(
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
    rounds = Round.objects.filter(box__in=tracklet, kind=Round.Kind.ACTIONS).select_related("box", "keyframe")
    run = run_from(movie, rounds.get(box=box), rounds, any_stage=True)
    return Run(uuid.uuid4(), movie, Stage.REVIEW, run)
