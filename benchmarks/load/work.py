"""The team, and fresh work for it at the head of the queue, so that a database can be measured again."""

from collections.abc import Callable
from random import Random

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Lease
from annotation.movie_lock import lock_for_change
from annotation.protocols import LONGEST_RUN
from annotation.rounds import open_action_rounds, recount
from benchmarks.simulated_project import FINISHED_KEYFRAMES
from detection.models import Box, unused_person
from projects.models import Membership, Project, Role

MARK = "load benchmark"
# How many keyframes a tracklet spans, which is how many answers its tasks hold.
LENGTHS: dict[str, Callable[[Random], int]] = {
    "runs": lambda dice: min(1 + int(dice.expovariate(1 / 10)), LONGEST_RUN),
    "single": lambda dice: 1,
    "longest": lambda dice: LONGEST_RUN,
}


@transaction.atomic
def team_of(project: Project, size: int) -> list[User]:
    """They are the project's only members: the queue keeps work for members who are not there to take it."""
    team = [User.objects.get_or_create(username=f"load{number:03}")[0] for number in range(size)]
    project.members.all().delete()
    Membership.objects.bulk_create(Membership(project=project, user=u, role=Role.ANNOTATOR) for u in team)
    return team


@transaction.atomic
def replace_work(project: Project, tracklets: int, tasks: str) -> None:
    """Adds people whom nobody has labelled to the first movie, in place of those added before."""
    (movie,) = lock_for_change(project.movies.filter(pk=project.movies.earliest("pk").pk))
    Lease.objects.all().delete()
    movie.boxes.filter(model=MARK).delete()
    keyframes = list(movie.keyframes.order_by("time_ms")[:FINISHED_KEYFRAMES])
    dice, first_person, room = Random(0), unused_person(movie), len(keyframes) - LONGEST_RUN
    place = {"x1": 0.5, "y1": 0.1, "x2": 0.8, "y2": 0.9, "origin": Box.Origin.PROPOSER, "model": MARK}
    boxes = Box.objects.bulk_create(
        Box(movie=movie, keyframe=keyframe, time_ms=keyframe.time_ms, person=first_person + number, **place)
        for number in range(tracklets)
        for keyframe in keyframes[number * room // tracklets :][: LENGTHS[tasks](dice)]
    )
    recount(movie, open_action_rounds(movie, boxes))
