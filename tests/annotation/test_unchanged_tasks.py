"""The cheap look at the tasks in hand vouches only for those that a check would find up to date."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from annotation.models import Lease
from detection.models import Box
from movies.models import Keyframe
from pipeline.recount import set_aside
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, bare_movie, place_people, seeing


def unchanged(person, *tasks):
    return person.post("tasks/unchanged", tickets=[task["ticket"] for task in tasks]).json()["unchanged"]


def test_other_peoples_votes_disturb_no_task_but_the_holders_own_does(project, cast):
    place_people(bare_movie(project, 3), [LEFT, RIGHT])
    me, other, _ = cast.annotators
    first = me.next()
    second = me.next(holding=[first["id"]])

    other.do(SIT)
    assert unchanged(me, first, second) == [True, True]

    me.send(first, {"yes": [STAND]})
    assert unchanged(me, first, second) == [False, True]
    assert other.post("tasks/unchanged", tickets=[first["ticket"]]).status_code == 400


CHANGES = {
    "a keyframe in its clip is flagged": lambda project, user: Keyframe.objects.filter(time_ms=31_000).update(
        status="flagged"
    ),
    "a box moves": lambda project, user: Box.objects.filter(time_ms=2000).update(revision=F("revision") + 1),
    "a box is removed": lambda project, user: Box.objects.filter(time_ms=2000).update(removed="edit"),
    "the tracklet is split": lambda project, user: Box.objects.filter(time_ms__gt=2000).update(person=99),
    "a candidate is retired": lambda project, user: project.labels.filter(number=SIT).update(
        retired=timezone.now()
    ),
    "the lease lapses": lambda project, user: Lease.objects.update(
        ends=timezone.now() - timedelta(seconds=1)
    ),
    "its holder is set aside": lambda project, user: set_aside(project, user.pk),
    "its movie is deleted": lambda project, user: project.movies.all().delete(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_vote_needs_a_check_once(project, cast, change):
    place_people(bare_movie(project, 33))
    for person, pose in zip(cast.annotators, (SIT, STAND, STAND), strict=True):
        task = person.next()
        person.send(task, seeing(task, [pose]))
    task = cast.admin.next()
    assert (task["stage"], unchanged(cast.admin, task)) == ("verify", [True])

    CHANGES[change](project, cast.admin.user)

    assert unchanged(cast.admin, task) == [False]
