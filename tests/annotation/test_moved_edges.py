"""Under lean, a bout's edge that the verifier moves by one keyframe is put to nobody else."""

import pytest

from annotation.models import Answer, SetAside
from tests.support.scenes import SIT, STAND, TALK, WALK, bare_movie, place_people, seeing, truth, use_preset

LETTERS = {"s": [SIT], "u": [STAND], "w": [WALK], "T": [SIT, TALK], "U": [STAND, TALK], "-": []}


def answer(person, script, task=None, **fields):
    """`script` has a letter for each second."""
    task = task or person.next()
    reply = person.send(
        task, lambda item: seeing(task, LETTERS[script[item["time"] // 1000]])(item), **fields
    )
    assert not reply.json()["uncounted"], reply.content
    return task


def as_truth(script):
    return {second: LETTERS[letter] for second, letter in enumerate(script)}


def unsettled(project):
    rounds = project.rounds.filter(kind="actions").exclude(stage="settled").order_by("time_ms")
    return [(time // 1000, stage) for time, stage in rounds.values_list("time_ms", "stage")]


@pytest.fixture
def lean(project):
    use_preset(project, "lean")
    place_people(bare_movie(project, 5))
    return project


@pytest.mark.parametrize(
    ("proposed", "verified", "asked"),
    [
        ("ssuuu", "sssuu", []),
        ("sTTTs", "ssTss", []),
        ("ssTss", "sTTTs", []),
        ("ssUUU", "sssUU", []),
        ("suuuu", "sssuu", [1, 2]),  # two keyframes apart
        ("ssTss", "sssss", [2]),  # whether it happened at all
        ("sTsTs", "sTTTs", [2]),  # whether it stopped in between
        ("sssww", "ssuww", [2]),  # another pose at the change
        ("ssuuu", "ssTuu", [2]),  # an edge, and a label besides
        ("sssuu", "ss-uu", [2]),  # no pose would be left
        ("suuuu", "uuuuu", [0]),  # nothing is known of the keyframe before
    ],
)
def test_a_third_person_is_asked_about_all_but_an_edge_moved_by_one(lean, cast, proposed, verified, asked):
    first, second, third = cast.annotators
    answer(first, proposed)
    answer(second, verified)

    assert unsettled(lean) == [(at, "verify") for at in asked]
    if asked:
        answer(third, proposed)
    assert (unsettled(lean), truth()) == ([], as_truth(proposed if asked else verified))


def test_a_team_of_two_sends_no_moved_edge_to_its_reviewer(lean, cast):
    first, second, third = cast.annotators
    third.user.memberships.all().delete()
    answer(first, "ssuuu")
    answer(second, "sssuu")

    assert cast.admin.next(review=True) is None
    assert truth() == as_truth("sssuu")


def test_a_moved_edge_stands_under_solo_and_is_reopened_by_a_stricter_preset(lean, cast):
    answer(cast.annotators[0], "ssuuu")
    answer(cast.annotators[1], "sssuu")

    use_preset(lean, "solo")
    assert truth() == as_truth("sssuu")
    use_preset(lean, "standard")
    assert truth() == {}
    use_preset(lean, "lean")
    assert truth() == as_truth("sssuu")


def test_an_edge_moved_from_a_proposal_that_is_then_corrected_goes_to_a_third(lean, cast):
    first, second, _ = cast.annotators
    task = answer(first, "sTTss")
    key = str(lean.submissions.get().key)
    answer(second, "sTTTs")

    answer(first, "sssss", task, corrects=key)

    assert unsettled(lean) == [(1, "verify"), (2, "verify"), (3, "verify")]


@pytest.mark.parametrize("who", [0, 1])
def test_setting_either_person_aside_reopens_a_moved_edge(lean, cast, who):
    answer(cast.annotators[0], "ssuuu")
    answer(cast.annotators[1], "sssuu")

    SetAside.objects.create(project=lean, user=cast.annotators[who].user)
    use_preset(lean, "lean")

    assert (2, "verify") in unsettled(lean) and 2 not in truth()


def test_an_edge_that_three_people_settled_before_keeps_its_ground_truth(lean, cast):
    first, second, third = cast.annotators
    answer(first, "ssuuu")
    answer(second, "sssuu")
    moved = Answer.objects.get(body__has_key="edges")
    del moved.body["edges"]  # as version 0.1.0 stored it
    moved.save()
    use_preset(lean, "lean")

    answer(third, "ssuuu")
    use_preset(lean, "lean")

    assert truth() == as_truth("ssuuu")
