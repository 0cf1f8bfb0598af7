import pytest

from annotation.keyframe_stages import EXPORTED
from annotation.models import Round
from core.errors import BadInput
from detection.models import Box
from movies.models import Keyframe
from pipeline.doubts import send_back
from pipeline.recount import set_aside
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
    relink,
    truth,
    use_preset,
)


@pytest.fixture
def movie(project, cast):
    """One person who stands for three seconds, all settled."""
    movie = place_people(bare_movie(project, 3))
    finish(cast.annotators, STAND)
    return movie


def settled_seconds(movie):
    return sorted(keyframe.time_ms // 1000 for keyframe in movie.keyframes.filter(EXPORTED))


def reasons(reviewer):
    task = reviewer.next(review=True)
    return {item["time"]: item["reason"] for item in task["items"]} if task else {}


def test_a_person_sent_back_waits_through_recounts_until_a_reviewer_decides(project, cast, movie):
    send_back(movie.pk, 1000, (0.12, 0.1, 0.42, 0.9), "It may be walking.")
    for preset in ("paper", "solo", "standard"):
        use_preset(project, preset)
        assert reasons(cast.admin)[1000] == "It may be walking."

    assert (truth()[1], settled_seconds(movie)) == ([STAND], [0, 2])
    assert cast.annotators[0].next() is None

    cast.admin.do(WALK, review=True, expect="review")
    use_preset(project, "standard")

    assert (reasons(cast.admin), truth()[1], settled_seconds(movie)) == ({}, [WALK], [0, 1, 2])


def test_only_a_decision_made_since_and_not_set_aside_ends_the_wait(project, cast, movie):
    reviewer = Person(project, "reviewer", "reviewer")
    send_back(movie.pk, 1000, LEFT, "First.")
    cast.admin.do(SIT, review=True)

    for why in ("Second.", "Third.", "Second."):
        send_back(movie.pk, 1000, LEFT, why)
    assert reasons(reviewer) == {1000: "Third. Second."}
    reviewer.do(WALK, review=True)
    assert reasons(cast.admin) == {}

    set_aside(project, reviewer.user.pk)
    drain("labels")
    assert (reasons(cast.admin), truth()[1]) == ({1000: "Third. Second."}, [SIT])


def test_a_reviewer_who_flags_the_box_is_asked_again_after_the_recheck(cast, movie):
    send_back(movie.pk, 1000, LEFT, "Look.")
    cast.admin.send(cast.admin.next(review=True), {"flag": "bad_box"})
    assert reasons(cast.admin) == {}

    cast.annotators[0].do(expect="boxes")

    assert reasons(cast.admin) == {1000: "Look."}


def as_imported():
    Round.objects.all().delete()
    Box.objects.update(origin=Box.Origin.IMPORT)


def test_imported_ground_truth_can_be_sent_back_and_stands_meanwhile(cast, movie):
    as_imported()

    send_back(movie.pk, 2000, LEFT, "Look.")

    (item,) = cast.admin.next(review=True)["items"]
    assert (item["time"], item["reason"], item["truth"]) == (2000, "Look.", [STAND])


@pytest.mark.parametrize("imported", [False, True])
def test_where_nobody_has_a_box_the_keyframe_is_rechecked_first(project, cast, movie, monkeypatch, imported):
    if imported:
        as_imported()
    other = place_people(bare_movie(project, 1, "other"))

    assert send_back(movie.pk, 1000, RIGHT, "Someone on the right?") is None
    use_preset(project, "standard")

    assert settled_seconds(movie) == [0, 2]
    task = cast.annotators[0].next()
    assert (task["stage"], [item["reason"] for item in task["items"]]) == ("boxes", ["Someone on the right?"])
    other.delete()

    cast.annotators[0].send(task, lambda item: {"boxes": [*item["boxes"], {"id": None, "box": RIGHT}]})
    relink(monkeypatch)
    finish(cast.annotators, SIT, TALK)

    assert (truth()[1], settled_seconds(movie)) == ([SIT, STAND, TALK], [0, 1, 2])


@pytest.mark.parametrize("change", [{"has_still": False}, {"status": Keyframe.Status.FLAGGED}])
def test_what_nobody_can_look_at_is_not_sent_back(movie, change):
    movie.keyframes.update(**change)

    with pytest.raises(BadInput, match="Nobody can look"):
        send_back(movie.pk, 1000, LEFT, "Look.")

    assert not Round.objects.exclude(doubt="").exists()
