"""Flags, gold marks, removals and skips can be taken back, but never over someone else's head."""

import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from detection.models import Box
from movies.models import Keyframe
from pipeline.reopen import set_status
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, bare_movie, place_people, seeing, truth, use_preset

FLAG = {"flag": "content"}


@pytest.fixture
def me(project, cast):
    use_preset(project, "solo")
    return cast.annotators[0]


def sent(person, task, answer):
    """Returns a function that corrects it, and gives the receipt."""
    key = str(uuid.uuid4())
    assert person.send(task, answer, key=key).json()["uncounted"] == 0
    return lambda other: person.send(task, other, corrects=key).json()


def statuses():
    return set(Keyframe.objects.values_list("status", flat=True))


@pytest.mark.parametrize("stage", ["boxes", "links", "propose"])
def test_an_answer_in_place_of_ones_own_flag_opens_the_keyframe_and_counts(project, me, stage):
    place_people(bare_movie(project, 3), stage=stage)
    task = me.next()
    correct = sent(me, task, FLAG)

    receipt = correct(seeing(task, [STAND]))

    assert (receipt["uncounted"], statuses()) == (0, {"open"})
    assert not project.rounds.filter(stage=stage).exists()


def test_a_flag_taken_back_with_no_answer_is_asked_again(project, me):
    place_people(bare_movie(project, 1))

    sent(me, me.next(), FLAG)({"unflag": True})

    assert me.do(STAND, expect="propose")


@pytest.mark.parametrize("taken_back_first", [False, True])
def test_a_flag_from_an_old_task_does_not_let_its_correction_overwrite_a_newer_decision(
    project, cast, me, taken_back_first
):
    place_people(bare_movie(project, 1))
    me.do(STAND)
    box = Box.objects.get().pk
    old = cast.admin.next(box=box)
    sent(cast.admin, cast.admin.next(box=box), {"yes": [SIT]})
    correct = sent(cast.admin, old, FLAG)
    if taken_back_first:
        correct({"unflag": True})

    receipt = correct({"yes": [STAND]})

    assert (receipt["outdated"], truth()) == ([old["items"][0]["round"]], {0: [SIT]})


@pytest.mark.parametrize("by", ["another flag", "an admin"])
def test_a_keyframe_stays_hidden_for_anyone_else_who_hid_it(project, cast, me, by):
    movie = place_people(bare_movie(project, 1), [LEFT, RIGHT])
    mine, theirs = me.next(), cast.annotators[1].next()
    correct = sent(me, mine, FLAG)
    if by == "an admin":
        set_status(movie, [0], Keyframe.Status.EXCLUDED)
    else:
        cast.annotators[1].send(theirs, FLAG)

    assert correct({"yes": [STAND]})["counted"] == correct({"unflag": True})["counted"] == 0
    assert "open" not in statuses()


def test_a_flag_that_an_admin_overruled_neither_returns_nor_stands_in_the_way(project, cast, me):
    movie = place_people(bare_movie(project, 1))
    correct = sent(me, me.next(), FLAG)
    set_status(movie, [0], Keyframe.Status.OPEN)
    assert "An admin has put" in correct(FLAG)["message"]

    other = cast.annotators[1]
    sent(other, other.next(), FLAG)({"yes": [SIT]})

    assert (statuses(), truth()) == ({"open"}, {0: [SIT]})


def test_taking_back_a_bad_box_flag_calls_off_the_recheck(project, me):
    place_people(bare_movie(project, 1))

    sent(me, me.next(), {"flag": "bad_box"})({"yes": [STAND]})

    assert (me.next(), truth(), Keyframe.objects.get().ready) == (None, {0: [STAND]}, True)


@pytest.mark.parametrize(("answer", "stays"), [({}, True), ({"gold": True}, True), ({"gold": False}, False)])
def test_a_gold_question_is_withdrawn_only_by_saying_so(project, cast, me, answer, stays):
    place_people(bare_movie(project, 1))
    box = Box.objects.get().pk
    cast.admin.send(cast.admin.next(box=box), {"yes": [STAND], "gold": True})

    cast.admin.send(cast.admin.next(box=box), {"yes": [SIT], **answer})

    assert cast.admin.next(box=box)["items"][0]["gold"] == stays


def test_a_correction_without_the_gold_mark_withdraws_it(project, cast, me):
    place_people(bare_movie(project, 1))
    task = cast.admin.next(box=Box.objects.get().pk)

    sent(cast.admin, task, {"yes": [STAND], "gold": True})({"yes": [STAND]})

    assert project.rounds.get(kind="gold").rank is None


def test_skipped_work_comes_back_after_all_the_rest(project, me):
    place_people(bare_movie(project, 1), [LEFT, RIGHT])
    skipped = me.next()
    me.post("tasks/skip", tasks=[skipped["id"]])

    assert me.do(STAND)["person"] != skipped["person"]
    assert me.post("tasks/next", skipped=False).json()["skipped"]
    assert me.do(STAND)["person"] == skipped["person"]


def test_a_skipped_task_is_resumed_only_while_nobody_else_has_it(project, cast, me):
    place_people(bare_movie(project, 1))
    other, task = cast.annotators[1], me.next()
    me.post("tasks/skip", tasks=[task["id"]])
    me.post("tasks/resume", ticket=task["ticket"])
    assert other.next() is None

    me.post("tasks/skip", tasks=[task["id"]])
    theirs = other.next()
    me.post("tasks/resume", ticket=task["ticket"])

    assert me.send(task, {"yes": [STAND]}).json()["counted"] == 0
    assert other.send(theirs, {"yes": [SIT]}).json()["counted"] == 1


def test_removing_a_run_renumbers_the_rest_of_its_tracklet_once(project, me):
    place_people(bare_movie(project, 40))
    task = me.next()

    with CaptureQueriesContext(connection) as queries:
        me.send(task, {"flag": "not_person"})

    assert sum('SET "person"' in query["sql"] for query in queries) == 1
    assert len(set(Box.objects.present().values_list("person", flat=True))) == 1
