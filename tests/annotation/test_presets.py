import pytest

from annotation.keyframe_stages import EXPORTED
from consensus.models import Truth
from movies.models import Keyframe
from pipeline.recount import assign_splits, recount_later
from tests.support.scenes import (
    CARRY,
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
    truth,
    use_preset,
)


def settled_count():
    return Keyframe.objects.filter(EXPORTED).count()


@pytest.mark.parametrize(
    ("preset", "proposals", "votes"), [("paper", 3, 3), ("standard", 3, 2), ("lean", 1, 1), ("solo", 1, 0)]
)
def test_people_who_agree_are_asked_only_as_often_as_the_preset_says(project, cast, preset, proposals, votes):
    use_preset(project, preset)
    place_people(bare_movie(project, 3), [LEFT, RIGHT], stage="boxes")

    finish(cast.annotators, STAND, TALK)

    answers = {stage: project.rounds.filter(answers__stage=stage).count() for stage in ("propose", "verify")}
    assert answers == {"propose": 6 * proposals, "verify": 6 * votes}
    assert truth() == {
        0: [STAND, STAND, TALK, TALK],
        1: [STAND, STAND, TALK, TALK],
        2: [STAND, STAND, TALK, TALK],
    }
    assert set(Truth.objects.values_list("source", flat=True)) == {preset}
    assert settled_count() == 3


def test_the_third_verifier_is_asked_only_where_the_first_two_differ(project, cast):
    first, second, third = cast.annotators
    place_people(bare_movie(project, 1))
    first.do(STAND, TALK)
    second.do(STAND, CARRY)
    third.do(SIT)

    assert first.do(STAND, TALK, expect="verify")["items"][0]["candidates"] == [SIT, STAND, CARRY, TALK]
    second.do(STAND, CARRY, expect="verify")
    assert (truth(), settled_count()) == ({0: [STAND]}, 0)

    assert third.do(SIT, TALK, expect="verify")["items"][0]["candidates"] == [CARRY, TALK]
    assert (truth(), settled_count()) == ({0: [STAND, TALK]}, 1)


def test_paper_gives_single_keyframes_in_random_order_with_nothing_filled_in(project, cast):
    use_preset(project, "paper")
    place_people(bare_movie(project, 12))

    tasks = [cast.annotators[0].do(STAND) for _ in range(12)]

    times = [item["time"] for task in tasks for item in task["items"]]
    assert sorted(times) == [second * 1000 for second in range(12)] != times
    assert not any(task["carry_over"] or task["carried"] for task in tasks)


def test_runs_follow_a_tracklet_and_carry_ones_own_last_answer(project, cast):
    first, second, _ = cast.annotators
    place_people(bare_movie(project, 35))
    assert len(first.do(WALK)["items"]) == 30

    rest = first.next()
    assert [len(rest["items"]), rest["carried"]] == [5, {"yes": [WALK], "no": []}]
    assert second.next()["carried"] is None


def test_in_lean_the_second_may_add_a_label_and_the_third_settles_it(project, cast):
    first, second, third = cast.annotators
    use_preset(project, "lean")
    place_people(bare_movie(project, 1))
    first.do(STAND)
    assert first.next() is None

    assert second.do(STAND, TALK, expect="verify")["may_add"]
    task = third.do(STAND, TALK, CARRY, expect="verify")

    assert (task["may_add"], task["items"][0]["candidates"]) == (False, [TALK])
    assert truth() == {0: [STAND, TALK]}


@pytest.mark.parametrize(
    ("seen", "reason"), [((), "Pose needs a label."), ((SIT, STAND), "Pose has 2 labels, and allows 1.")]
)
def test_a_box_with_no_pose_or_two_goes_to_a_reviewer(project, cast, seen, reason):
    place_people(bare_movie(project, 1))
    for person, pose in zip(cast.annotators, (SIT, STAND, STAND), strict=True):
        person.do(pose)
    project.groups.filter(name="Pose").update(limit=2)
    finish(cast.annotators, *seen)
    project.groups.filter(name="Pose").update(limit=1)
    use_preset(project, "standard")
    assert (truth(), settled_count()) == ({}, 0)

    (item,) = cast.admin.do(SIT, expect="review", review=True)["items"]

    assert (item["reason"], len(item["votes"])) == (reason, 5)
    assert (truth(), settled_count(), Truth.objects.get().source) == ({0: [SIT]}, 1, "review")


def test_a_round_that_nobody_is_left_to_fill_goes_to_a_reviewer_at_the_same_quorum(project, cast):
    first, second, third = cast.annotators
    place_people(bare_movie(project, 2))
    finish([first, second], STAND)
    assert cast.admin.next(review=True) is None

    third.user.memberships.all().delete()

    assert truth() == {}
    assert "more people" in first.post("tasks/next").json()["reason"]
    assert len(cast.admin.do(STAND, expect="review", review=True)["items"]) == 2
    assert settled_count() == 2


def test_changing_the_preset_recounts_the_answers_already_given(project, cast):
    place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND, TALK)

    for preset, expected in (("solo", {0: [STAND, TALK]}), ("standard", {})):
        use_preset(project, preset)
        assert truth() == expected

    assert cast.annotators[0].next() is None
    assert cast.annotators[1].next()["stage"] == "propose"


def test_moving_to_solo_keeps_what_verifiers_rejected_out(project, cast):
    place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND, TALK)
    finish(cast.annotators[1:], STAND)

    use_preset(project, "solo")

    assert truth() == {0: [STAND]}


def test_a_split_can_have_its_own_preset(project, cast):
    project.preset, project.test_preset = "solo", "paper"
    project.save()
    movie = place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND)
    assert truth() == {0: [STAND]}

    assign_splits(project, {movie.pk: "test"})
    drain("labels")

    assert truth() == {}


def test_verification_goes_first_to_someone_who_did_not_propose(project, cast):
    fourth = Person(project, "annotator4", "annotator")
    place_people(bare_movie(project, 1), [LEFT, RIGHT])
    for person in cast.annotators:
        person.do(STAND)

    assert cast.annotators[0].next()["stage"] == "propose"
    assert fourth.next()["stage"] == "verify"


def test_ground_truth_can_be_rebuilt_from_the_answers(project, cast):
    movie = place_people(bare_movie(project, 3), [LEFT, RIGHT])
    finish(cast.annotators, STAND, TALK)
    cast.admin.do(SIT, box=movie.boxes.first().pk)
    before = set(Truth.objects.values_list("box", "label", "source"))

    Truth.objects.all().delete()
    recount_later([movie])
    drain("labels")

    assert set(Truth.objects.values_list("box", "label", "source")) == before
    assert len(before) == 9
