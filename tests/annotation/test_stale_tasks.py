"""A task that was put aside can be checked before anyone spends more time on it."""

import pytest

from annotation.models import Lease
from tests.scenes import STAND, bare_movie, place_people, seeing, use_preset


def wanted(person, task):
    return person.post("tasks/check", ticket=task["ticket"]).json()["rounds"]


def rounds(task):
    return [item["round"] for item in task["items"]]


@pytest.mark.parametrize("stage", ["boxes", "links", "propose"])
def test_only_what_was_not_answered_in_another_browser_is_still_wanted(project, cast, stage):
    place_people(bare_movie(project, 3), stage=stage)
    me = cast.annotators[0]
    here, there = me.next(), me.next()
    assert wanted(me, here) == rounds(here)

    me.send(there, lambda item: seeing(there, [STAND])(item) if item == there["items"][0] else None)

    assert wanted(me, here) == rounds(here)[1:]
    assert me.send(here, seeing(here, [STAND])).json()["counted"] == len(rounds(here)) - 1


def test_a_task_whose_lease_is_gone_is_wanted_until_someone_else_takes_it(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2))
    me, other, _ = cast.annotators
    task = me.next()
    Lease.objects.all().delete()
    assert wanted(me, task) == rounds(task)

    other.next()

    assert wanted(me, task) == []


def test_a_deleted_movies_task_is_not_wanted_and_someone_elses_cannot_be_checked(project, cast):
    movie = place_people(bare_movie(project, 1))
    me, other, _ = cast.annotators
    task = me.next()
    assert other.post("tasks/check", ticket=task["ticket"]).status_code == 400

    movie.delete()

    assert wanted(me, task) == []
