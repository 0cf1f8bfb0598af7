"""A task that has gone out of date overwrites nothing, and can be brought up to date."""

import uuid
from datetime import timedelta

import pytest
from django.core import signing
from django.utils import timezone

from annotation.models import Lease
from annotation.queue.tickets import SALT
from detection.models import Box
from movies.models import Keyframe
from pipeline.doubts import send_back
from pipeline.recount import set_aside
from pipeline.reopen import set_status
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WALK,
    Person,
    bare_movie,
    drain,
    finish,
    place_people,
    seeing,
    truth,
    use_preset,
)


@pytest.fixture
def solo(project):
    use_preset(project, "solo")


def checked(person, task, **options):
    return person.post("tasks/check", ticket=task["ticket"], **options).json()


def person_at(reviewer, second):
    return reviewer.next(box=Box.objects.get(time_ms=second * 1000).pk)


def as_issued_by_0_1_0(task):
    fields = signing.loads(task["ticket"], salt=SALT)
    del fields["shown"], fields["withheld"]
    fields["questions"] = [question[:3] for question in fields["questions"]]
    return task | {"ticket": signing.dumps(fields, salt=SALT)}


def wanted(person, task):
    return checked(person, task)["rounds"]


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


@pytest.mark.parametrize("stage", ["boxes", "links", "propose"])
def test_a_task_that_nothing_has_happened_to_is_up_to_date(project, cast, stage):
    place_people(bare_movie(project, 3), stage=stage)
    task = cast.admin.next()

    assert checked(cast.admin, task) == {"rounds": rounds(task), "dropped": [], "tasks": None}


@pytest.mark.parametrize("ticket", [dict, as_issued_by_0_1_0])
def test_a_decision_never_replaces_one_that_its_author_has_not_seen(project, cast, solo, ticket):
    place_people(bare_movie(project, 3))
    cast.admin.do(STAND)
    reviewer = Person(project, "reviewer", "reviewer")
    stale = ticket(person_at(reviewer, 0))
    cast.admin.send(person_at(cast.admin, 2), {"yes": [WALK]})

    receipt = reviewer.send(stale, {"yes": [SIT]}).json()

    assert (truth(), receipt["outdated"]) == ({0: [SIT], 1: [SIT], 2: [WALK]}, rounds(stale)[2:])
    (fresh,) = checked(reviewer, stale, rounds=receipt["outdated"])["tasks"]
    assert [item["truth"] for item in fresh["items"]] == [[WALK]]
    assert reviewer.send(fresh, {"yes": [SIT]}).json()["counted"] == 1
    assert truth()[2] == [SIT]


@pytest.mark.parametrize("change", ["decided", "sent back"])
def test_a_correction_of_a_decision_overwrites_nothing_that_came_between(project, cast, solo, change):
    movie, key = place_people(bare_movie(project, 1)), str(uuid.uuid4())
    cast.admin.do(STAND)
    task = person_at(cast.admin, 0)
    cast.admin.send(task, {"yes": [SIT]}, key=key)
    assert checked(cast.admin, task, corrects=key)["tasks"] is None
    if change == "decided":
        cast.admin.send(person_at(cast.admin, 0), {"yes": [WALK]})
    else:
        send_back(movie.pk, 0, LEFT, "A model disagrees.")

    assert cast.admin.send(task, {"yes": [SIT, TALK]}, corrects=key).json()["counted"] == 0


def test_a_decision_is_outdated_by_a_recount_that_changes_the_labels(project, cast, solo):
    place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND)
    task = person_at(cast.admin, 0)
    set_aside(project, cast.annotators[0].user.pk)
    drain("labels")

    assert cast.admin.send(task, {"yes": [STAND]}).json()["counted"] == 0


def test_correcting_a_proposal_that_a_reviewer_has_overruled_says_so(project, cast, solo):
    place_people(bare_movie(project, 1))
    me, key = cast.annotators[0], str(uuid.uuid4())
    task = me.next()
    me.send(task, {"yes": [STAND]}, key=key)
    cast.admin.send(person_at(cast.admin, 0), {"yes": [WALK]})

    assert "A reviewer has decided" in me.send(task, {"yes": [SIT]}, corrects=key).json()["message"]


def test_a_flagged_keyframe_leaves_the_tasks_and_the_clips_of_others(project, cast, solo):
    place_people(bare_movie(project, 5), [LEFT, RIGHT])
    flagger, other = cast.annotators[0], cast.admin
    theirs, mine = flagger.next(), other.next()
    flagger.send(theirs, lambda item: {"flag": "content"} if item["time"] == 2000 else None)

    before, after = checked(other, mine)["tasks"]

    assert [(task["clip"]["start"], task["clip"]["end"]) for task in (before, after)] == [
        (0, 1500),
        (2500, 5000),
    ]
    assert other.send(before, {"yes": [SIT]}).json()["counted"] == 2
    assert flagger.next()["person"] == theirs["person"]  # the second half is still leased
    assert other.send(after, {"yes": [SIT]}).json()["counted"] == 2
    assert "flagged" in other.send(mine, {"yes": [SIT]}).json()["message"]
    assert sorted(truth()) == [0, 1, 3, 4]


def test_a_task_is_out_of_date_when_only_its_clip_reaches_a_flagged_keyframe(project, cast):
    use_preset(project, "paper")
    movie = place_people(bare_movie(project, 2))
    task = cast.admin.next()
    set_status(movie, [1000 - task["items"][0]["time"]], Keyframe.Status.FLAGGED)

    (fresh,) = checked(cast.admin, task)["tasks"]

    assert 500 in (fresh["clip"]["start"], fresh["clip"]["end"])


def test_a_clip_keeps_half_an_interval_from_a_flagged_keyframe_beyond_its_end(project, cast):
    movie = bare_movie(project, 3)
    movie.keyframes.filter(time_ms=1000).delete()
    movie.interval_ms = 2000
    movie.save()
    set_status(place_people(movie), [2000], Keyframe.Status.FLAGGED)

    assert cast.admin.next()["clip"]["end"] == 1000


def test_a_fixed_box_counts_though_a_vote_has_removed_another(project, cast, solo):
    place_people(bare_movie(project, 1), [LEFT, RIGHT])
    first, second, _ = cast.annotators
    left, right = first.next(), second.next()
    first.send(left, {"flag": "bad_box"})
    task = first.next()
    second.send(right, {"flag": "not_person"})
    fixed, removed = task["items"][0]["boxes"]

    receipt = first.send(task, {"boxes": [fixed | {"box": [0.11, 0.1, 0.4, 0.9]}, removed]}).json()

    assert (receipt["counted"], Box.objects.present().get().x1) == (1, 0.11)


def test_links_count_though_one_of_their_boxes_has_gone_but_not_once_one_has_come(project, cast, solo):
    place_people(bare_movie(project, 4), [LEFT, RIGHT], "boxes")
    me, key = cast.annotators[0], str(uuid.uuid4())
    boxes = me.next()
    me.send(boxes, seeing(boxes, []), key=key)
    links = me.next()
    changes = {0: lambda drawn: drawn[:1], 3000: lambda drawn: [*drawn, {"box": [0.45, 0.2, 0.55, 0.8]}]}
    me.send(boxes, lambda item: {"boxes": changes.get(item["time"], list)(item["boxes"])}, corrects=key)

    receipt = me.send(links, seeing(links, [])).json()

    assert (receipt["counted"], receipt["outdated"]) == (2, rounds(links)[2:])


def test_someone_who_is_set_aside_is_asked_nothing_more(project, cast):
    place_people(bare_movie(project, 1))
    task = cast.annotators[0].next()

    set_aside(project, cast.annotators[0].user.pk)

    assert "set aside" in checked(cast.annotators[0], task)["dropped"][0]["reason"]


def test_a_retired_label_is_put_to_nobody_else(project, cast):
    place_people(bare_movie(project, 1))
    for person in cast.annotators:
        person.do(STAND, TALK)
    held = cast.admin.next()
    project.labels.filter(number=TALK).update(retired=timezone.now())

    (fresh,) = checked(cast.admin, held)["tasks"]
    assert fresh["items"][0]["candidates"] == [STAND]
    cast.admin.send(fresh, {"yes": [STAND], "no": []})
    finish(cast.annotators, STAND, TALK)
    assert (truth(), project.rounds.get().stage) == ({0: [STAND]}, "settled")


def test_a_lease_from_before_the_clock_was_set_back_holds_no_slot(project, cast, solo):
    place_people(bare_movie(project, 1))
    first, second, _ = cast.annotators
    task = first.next()
    Lease.objects.update(ends=timezone.now() + timedelta(days=1))

    assert second.do(SIT)
    assert first.send(task, {"yes": [STAND]}).json()["counted"] == 0
