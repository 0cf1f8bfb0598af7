import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Answer, Lease
from pipeline.ingest.intake import delete_movie
from projects.new_project import create_project
from tests.support.scenes import (
    CARRY,
    SIT,
    STAND,
    TALK,
    WALK,
    Person,
    bare_movie,
    finish,
    place_people,
    truth,
    use_preset,
)


@pytest.fixture
def movie(project):
    return place_people(bare_movie(project, 2))


def expire_leases():
    Lease.objects.update(ends=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"yes": [STAND, 999]}, "Label 999 is not in the vocabulary."),
        ({"yes": [TALK]}, "Pose needs a label."),
        ({"yes": [], "other": True}, "Pose needs a label."),
        ({"yes": [STAND, SIT]}, "Pose has 2 labels, and allows 1."),
        ({"yes": [STAND, 15, 16, 17, 18]}, "Person-object has 4 labels, and allows 3."),
        ({}, "needs “yes” or a flag"),
        ({"yes": ["stand"]}, "yes.0: A valid integer is required."),
        ({"flag": "boring"}, "is not a valid choice"),
        ({"yes": [STAND], "note": "x" * 501}, "no more than 500 characters"),
        ({"yes": [STAND], "round": 987654}, "not in this task"),
    ],
)
def test_a_bad_proposal_is_refused_with_its_cause_and_nothing_is_stored(cast, movie, answer, cause):
    person = cast.annotators[0]

    response = person.send(person.next(), lambda item: answer if item["time"] else {"yes": [STAND]})

    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert not Answer.objects.exists()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"yes": [STAND], "no": []}, "needs a yes or a no"),
        ({"yes": [STAND, TALK], "no": [TALK]}, "both a yes and a no"),
        ({"yes": [STAND, TALK, CARRY], "no": []}, "not one of the candidates"),
    ],
)
def test_a_verifier_answers_every_candidate_and_nothing_else(cast, movie, answer, cause):
    for person in cast.annotators:
        person.do(STAND, TALK)

    assert cause in person.send(person.next(), answer).json()["detail"]


def test_a_verifier_says_yes_to_no_more_than_a_group_allows(cast, movie):
    for person, pose in zip(cast.annotators, (SIT, STAND, STAND), strict=True):
        person.do(pose)

    refusal = person.send(person.next(), {"yes": [SIT, STAND], "no": []})

    assert refusal.json()["detail"] == "Pose has 2 labels, and allows 1."


def test_sending_again_gives_the_same_receipt_and_stores_nothing(cast, movie):
    person, key = cast.annotators[0], str(uuid.uuid4())
    task = person.next()

    receipts = [person.send(task, {"yes": [STAND]}, key=key).json() for _ in range(2)]

    assert receipts == [{"counted": 2, "uncounted": 0, "message": ""}] * 2
    assert person.send(task, {"yes": [SIT]}, key=key).status_code == 409
    assert Answer.objects.count() == 2


def test_answering_twice_is_not_two_votes(cast, movie):
    for person in cast.annotators:
        person.do(STAND)
    task = person.do(STAND, expect="verify")

    receipt = person.send(task, {"yes": [STAND], "no": []}).json()

    assert (receipt["counted"], truth()) == (0, {})
    assert "already answered" in receipt["message"]


def test_a_task_goes_to_no_more_people_than_the_protocol_says(project, cast, movie):
    assert all(person.next() for person in cast.annotators)
    assert cast.admin.next() is None

    expire_leases()

    assert cast.admin.next()


def test_a_late_answer_counts_if_its_slot_is_free_and_is_kept_if_not(project, cast, movie):
    use_preset(project, "solo")
    slow, quick, _ = cast.annotators
    task = slow.next()
    expire_leases()
    quick.send(quick.next(), lambda item: {"yes": [SIT]} if item["time"] else None)

    receipt = slow.send(task, {"yes": [WALK]}).json()

    assert (receipt["counted"], receipt["uncounted"]) == (1, 1)
    assert truth() == {0: [WALK], 1: [SIT]}
    assert Answer.objects.count() == 3


def test_a_late_answer_does_not_take_the_slot_of_someone_at_work(project, cast, movie):
    use_preset(project, "solo")
    slow, quick, _ = cast.annotators
    late = slow.next()
    expire_leases()
    current = quick.next()
    slow.post("tasks/renew", tasks=[late["id"]])

    assert slow.send(late, {"yes": [WALK]}).json()["counted"] == 0
    assert quick.send(current, {"yes": [SIT]}).json()["counted"] == 2


def test_a_task_held_ahead_is_not_offered_again_until_it_is_given_back(project, cast, movie):
    use_preset(project, "solo")
    first, second, _ = cast.annotators
    task = first.next()
    assert first.next(holding=[task["id"]]) is None
    assert second.next() is None

    first.post("tasks/release", tasks=[task["id"]])

    assert second.next()


def test_a_skipped_task_goes_to_someone_else(project, cast, movie):
    use_preset(project, "solo")
    first, second, _ = cast.annotators

    first.post("tasks/skip", tasks=[first.next()["id"]])

    assert first.next(skipped=False) is None
    assert second.next()
    assert first.next() is None


def test_a_correction_supersedes_and_overwrites_nothing(project, cast, movie):
    use_preset(project, "solo")
    person, keys = cast.annotators[0], [str(uuid.uuid4()) for _ in range(3)]
    task = person.next()

    for key, corrects, pose in zip(keys, [None, *keys], (SIT, WALK, STAND), strict=False):
        assert person.send(task, {"yes": [pose]}, key=key, corrects=corrects).json()["counted"] == 2

    assert truth() == {0: [STAND], 1: [STAND]}
    assert sorted(answer.body["yes"][0] for answer in Answer.objects.all()) == [
        SIT,
        SIT,
        STAND,
        STAND,
        WALK,
        WALK,
    ]


def test_correcting_a_proposal_reopens_verification_for_the_new_candidate_only(cast, movie):
    person, key = cast.annotators[0], str(uuid.uuid4())
    task = person.next()
    person.send(task, {"yes": [STAND]}, key=key)
    finish(cast.annotators, STAND)

    person.send(task, {"yes": [STAND, TALK]}, corrects=key)

    assert cast.annotators[1].do(TALK, expect="verify")["items"][0]["candidates"] == [TALK]
    cast.annotators[2].do(TALK, expect="verify")
    assert truth() == {0: [STAND, TALK], 1: [STAND, TALK]}


def test_a_label_retired_mid_task_does_not_cost_the_answer_but_is_refused_later(project, cast, movie):
    first, second, _ = cast.annotators
    task = first.next()
    project.labels.filter(number=TALK).update(retired=timezone.now())
    assert first.send(task, {"yes": [STAND, TALK]}).status_code == 200

    project.labels.filter(number=TALK).update(retired=timezone.now() - timedelta(days=1))

    assert "retired" in second.send(second.next(), {"yes": [STAND, TALK]}).json()["detail"]


def test_a_ticket_works_only_for_its_holder_and_its_project(cast, movie):
    first, second, _ = cast.annotators
    task = first.next()
    stranger = Person(create_project("other"), "stranger", "annotator")

    assert second.send(task, {"yes": [STAND]}).status_code == 400
    assert stranger.send(task, {"yes": [STAND]}).status_code == 400
    assert first.send({**task, "ticket": task["ticket"] + "x"}, {"yes": [STAND]}).status_code == 400
    assert not Answer.objects.exists()


def test_verifiers_see_neither_who_proposed_nor_other_votes(cast, movie):
    for person in cast.annotators:
        person.do(STAND)
    cast.annotators[0].do(STAND)

    task = cast.annotators[1].next()

    assert set(task["items"][0]) == {"round", "time", "still", "box", "candidates"}
    assert task["carried"] is None
    assert cast.annotators[1].post("tasks/next", review=True).status_code == 403
    assert cast.annotators[1].post("tasks/next", box=movie.boxes.first().pk).status_code == 403


def test_answers_for_a_deleted_movie_get_a_message(cast, movie):
    person = cast.annotators[0]
    person.do(STAND)
    task = cast.annotators[1].next()

    delete_movie(movie.pk)

    assert "deleted" in cast.annotators[1].send(task, {"yes": [STAND]}).json()["detail"]


@pytest.mark.parametrize(
    ("answers", "status", "cause"),
    [
        (r'[{"round": 1, "note": "\u0000"}]', 400, "Null characters"),
        (r'[{"round": 1, "note": "\ud800"}]', 400, "Surrogate characters"),
        (r'[{"round": 1, "flag": "\ud800"}]', 400, "not a valid choice"),
        ('[{"round": 1e999}]', 400, "valid integer"),
        ("[" * 100_000, 400, "nested too deeply"),
        (f"[{'{},' * 500_000}{{}}]", 400, "no more than 30 elements"),
        (f"[{'0,' * 2_000_000}0]", 413, "too large"),
    ],
    ids=["nul", "surrogate", "quoted surrogate", "infinite", "deep", "long", "large"],
)
def test_odd_json_is_refused_with_its_cause(cast, answers, status, cause):
    person = cast.annotators[0]

    response = person.client.post(f"{person.api}/answers", f'{{"answers": {answers}}}', "application/json")

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
