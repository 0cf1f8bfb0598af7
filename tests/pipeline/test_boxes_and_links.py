import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.keyframe_stages import EXPORTED
from jobs.attempts import claim
from jobs.runner import run
from linking.tracklets import pairs_at, verify_links
from movies.models import Keyframe, Movie
from pipeline.ingest.preparation import link_people
from pipeline.reopen import set_status
from pipeline.stages import advance
from projects.models import Project
from tests.support.scenes import (
    LEFT,
    RIGHT,
    STAND,
    bare_movie,
    finish,
    place_people,
    relink,
    truth,
    use_preset,
)


def tracklets(movie):
    """The seconds of each person, in order."""
    seconds = {}
    for box in movie.boxes.present().order_by("time_ms", "x1"):
        seconds.setdefault(box.person, []).append(box.time_ms // 1000)
    return list(seconds.values())


def settled_seconds():
    return sorted(
        time // 1000 for time in Keyframe.objects.filter(EXPORTED).values_list("time_ms", flat=True)
    )


def flag(person, name, second):
    person.send(person.next(), lambda item: {"flag": name} if item["time"] == second * 1000 else None)


def test_adding_a_box_relinks_only_its_neighbours(project, cast, monkeypatch):
    person = cast.annotators[0]
    movie = place_people(bare_movie(project, 6), lambda ms: {} if ms == 3000 else {ms // 3000: LEFT}, "boxes")

    person.send(person.next(), lambda item: {"boxes": item["boxes"] or [{"id": None, "box": LEFT}]})

    assert person.post("tasks/next").json()["soon"]
    assert relink(monkeypatch) == [3000, 4000]
    assert len(person.do(expect="links")["items"]) == 5
    assert tracklets(movie) == [[0, 1, 2, 3, 4, 5]]
    assert len(person.next()["items"]) == 6


def test_deleting_a_box_splits_its_tracklet(project, cast):
    person = cast.annotators[0]
    movie = place_people(bare_movie(project, 5), stage="boxes")

    person.send(person.next(), lambda item: {"boxes": [] if item["time"] == 2000 else item["boxes"]})

    assert tracklets(movie) == [[0, 1], [3, 4]]


def test_a_keyframe_checked_and_found_empty_is_settled_and_an_unchecked_one_is_not(project, cast):
    person = cast.annotators[0]
    place_people(bare_movie(project, 3), [], "boxes")

    person.send(person.next(), lambda item: {"boxes": []} if item["time"] < 2000 else None)

    assert settled_seconds() == [0, 1]


def test_swapping_a_link_swaps_the_rest_of_both_tracklets(project, cast):
    person = cast.annotators[0]
    movie = place_people(bare_movie(project, 4), [LEFT, RIGHT], "links")

    def swap(item):
        first, second = item["links"]
        crossed = [{"from": first["from"], "to": second["to"]}, {"from": second["from"], "to": first["to"]}]
        return {"links": crossed if item["time"] == 2000 else item["links"]}

    person.send(person.next(), swap)

    followed = movie.boxes.filter(person=movie.boxes.get(time_ms=0, x1=LEFT[0]).person).order_by("time_ms")
    assert [box.corners for box in followed] == [LEFT, LEFT, RIGHT, RIGHT]


@pytest.mark.django_db
@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 3), st.permutations([0, 1, 2, None, None])), max_size=6))
def test_any_order_of_link_edits_leaves_each_pair_as_it_was_last_set(edits):
    project = Project.objects.create(slug=uuid.uuid4().hex)
    movie = place_people(bare_movie(project, 4), [LEFT, RIGHT, (0.4, 0.1, 0.6, 0.9)], "links")
    pairs = {pair.time_ms: pair for pair in pairs_at(movie, [1000, 2000, 3000])}
    expected = {time: {(a, b) for b, (a, _) in pair.links().items()} for time, pair in pairs.items()}

    for second, sources in edits:
        pair = pairs[second * 1000]
        links = {
            (pair.earlier[s].pk, box.pk) for box, s in zip(pair.later, sources, strict=False) if s is not None
        }
        verify_links(movie, pair.time_ms, links)
        expected[pair.time_ms] = links

    for pair in pairs_at(movie, pairs):
        assert {(a.pk, b.pk) for a in pair.earlier for b in pair.later if a.person == b.person} == expected[
            pair.time_ms
        ]
    assert len(tracklets(movie)) == 12 - sum(map(len, expected.values()))


@pytest.mark.parametrize(
    ("stage", "answer", "cause"),
    [
        ("boxes", {"boxes": [{"id": None, "box": [10, 10, 200, 300]}]}, "from 0 to 1"),
        ("boxes", {"boxes": [{"id": None, "box": [0.5, 0.1, 0.2, 0.9]}]}, "no width"),
        ("boxes", {"boxes": [{"id": 987654, "box": LEFT}]}, "not on this keyframe"),
        ("boxes", {"boxes": [{"id": None, "box": RIGHT}] * 2}, "twice"),
        ("boxes", {"flag": "bad_box"}, "is for a person"),
        ("links", {"links": [{"from": 987654, "to": 987655}]}, "not on these two keyframes"),
        ("links", {"links": [{"from": 1, "to": 2}, {"from": 1, "to": 3}]}, "only one box"),
    ],
)
def test_bad_boxes_and_links_are_refused_and_change_nothing(project, cast, stage, answer, cause):
    person = cast.annotators[0]
    movie = place_people(bare_movie(project, 2), stage=stage)

    assert cause in person.send(person.next(), answer).json()["detail"]
    assert (tracklets(movie), project.submissions.count()) == ([[0, 1]], 0)


@pytest.mark.parametrize(("shift", "kept"), [(0.01, True), (0.1, False)])
def test_a_bad_box_is_rechecked_and_only_a_small_nudge_keeps_its_labels(
    project, cast, monkeypatch, shift, kept
):
    first, second, third = cast.annotators
    movie = place_people(bare_movie(project, 1))
    first.do(STAND)
    at_work = third.next()
    flag(second, "bad_box", 0)

    task = first.next()
    (box,) = task["items"][0]["boxes"]
    assert (task["stage"], box["disputed"]) == ("boxes", True)
    first.send(task, {"boxes": [{"id": box["id"], "box": [LEFT[0] + shift, 0.1, LEFT[2] + shift, 0.9]}]})
    relink(monkeypatch)

    assert third.send(at_work, {"yes": [STAND]}).json()["counted"] == kept
    assert (first.next() is None) == kept
    finish(cast.annotators, STAND)
    assert (truth(), movie.boxes.present().get().x1) == ({0: [STAND]}, LEFT[0] + shift)


def test_a_box_flagged_again_and_again_goes_to_a_reviewer(project, cast):
    first, second, _ = cast.annotators
    place_people(bare_movie(project, 1))
    for _ in range(2):
        flag(first, "bad_box", 0)
        second.do(expect="boxes")
    flag(first, "bad_box", 0)

    assert second.next() is None
    cast.admin.do(STAND, expect="review", review=True)
    assert settled_seconds() == [0]


def test_only_a_quorum_for_not_a_person_removes_a_box(project, cast):
    first, second, _ = cast.annotators
    movie = place_people(bare_movie(project, 1))

    flag(first, "not_person", 0)
    assert tracklets(movie) == [[0]]
    flag(second, "not_person", 0)

    assert (tracklets(movie), settled_seconds()) == ([], [0])


def test_taking_back_not_a_person_brings_the_box_back(project, cast, monkeypatch):
    use_preset(project, "solo")
    person, key = cast.annotators[0], str(uuid.uuid4())
    movie = place_people(bare_movie(project, 3))
    task = person.next()
    person.send(
        task, lambda item: {"flag": "not_person"} if item["time"] == 1000 else {"yes": [STAND]}, key=key
    )
    assert tracklets(movie) == [[0], [2]]

    person.send(task, {"yes": [STAND]}, corrects=key)
    relink(monkeypatch)
    person.do(expect="links")

    assert (tracklets(movie), settled_seconds()) == ([[0, 1, 2]], [0, 1, 2])


def test_the_linker_never_undoes_what_a_person_verified(project, cast, monkeypatch):
    first, second, _ = cast.annotators
    movie = place_people(bare_movie(project, 2), [LEFT, RIGHT], "links")
    task = first.next()
    one, other = task["items"][0]["links"]
    first.send(task, {"links": [{"from": one["from"], "to": other["to"]}]})
    flag(first, "bad_box", 1)

    second.send(
        second.next(), lambda item: {"boxes": [*item["boxes"], {"id": None, "box": (0.4, 0, 0.6, 1)}]}
    )
    relink(monkeypatch)

    (pair,) = pairs_at(movie, [1000])
    assert {later: earlier for later, (earlier, _) in pair.links().items()} == {other["to"]: one["from"]}


def test_correcting_boxes_restores_a_deleted_one_and_keeps_an_added_one(project, cast):
    person, key = cast.annotators[0], str(uuid.uuid4())
    movie = place_people(bare_movie(project, 1), stage="boxes")
    task, added = person.next(), {"id": None, "box": RIGHT}
    person.send(task, {"boxes": [added]}, key=key)

    person.send(task, lambda item: {"boxes": [*item["boxes"], added]}, corrects=key)

    assert sorted(box.corners for box in movie.boxes.present()) == [LEFT, RIGHT]
    assert movie.boxes.count() == 2


@pytest.mark.parametrize("stage", ["boxes", "links", "propose"])
def test_flagged_content_leaves_the_queue_until_an_admin_puts_it_back(project, cast, monkeypatch, stage):
    movie = place_people(bare_movie(project, 4), stage=stage)

    flag(cast.annotators[0], "content", 1)
    finish(cast.annotators, STAND)
    assert settled_seconds() == [0, 2, 3]

    set_status(movie, [1000], Keyframe.Status.OPEN)
    relink(monkeypatch)
    finish(cast.annotators, STAND)
    assert (settled_seconds(), tracklets(movie)) == ([0, 1, 2, 3], [[0, 1, 2, 3]])


def test_a_quorum_for_not_a_person_that_waited_behind_a_recheck_removes_the_box(project, cast):
    movie = place_people(bare_movie(project, 1))
    tasks = [person.next() for person in cast.annotators]
    for person, task, name in zip(cast.annotators, tasks, ["bad_box", *["not_person"] * 2], strict=True):
        person.send(task, {"flag": name})

    cast.admin.do(expect="boxes")

    assert (tracklets(movie), settled_seconds()) == ([], [0])


def test_nobody_proposes_twice_while_a_box_awaits_its_recheck(project, cast):
    first, second, _ = cast.annotators
    place_people(bare_movie(project, 1))
    given_back, held = first.next(), first.next()
    flag(second, "bad_box", 0)

    receipts = [first.send(task, {"yes": [STAND]}).json() for task in (given_back, held)]

    assert [receipt["counted"] for receipt in receipts] == [1, 0]


def test_a_late_check_of_boxes_does_not_pass_for_the_recheck(project, cast):
    slow, quick, _ = cast.annotators
    place_people(bare_movie(project, 1), stage="boxes")
    late = slow.next()
    slow.post("tasks/release", tasks=[late["id"]])
    quick.do(expect="boxes")
    flag(quick, "bad_box", 0)

    assert slow.send(late, lambda item: {"boxes": item["boxes"]}).json()["counted"] == 0
    assert quick.next()["items"][0]["boxes"][0]["disputed"]


def test_changing_not_a_person_into_a_content_flag_brings_the_box_back(project, cast):
    use_preset(project, "solo")
    person, key = cast.annotators[0], str(uuid.uuid4())
    movie = place_people(bare_movie(project, 1))
    task = person.next()
    person.send(task, {"flag": "not_person"}, key=key)

    person.send(task, {"flag": "content"}, corrects=key)

    assert tracklets(movie) == [[0]]


def test_a_removed_box_is_not_offered_before_a_recount_brings_it_back(project, cast):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 1))
    flag(cast.annotators[0], "not_person", 0)
    Project.objects.update(preset="standard")

    advance(Movie.objects.get(pk=movie.pk), [0])

    assert not project.rounds.exclude(rank=None).exists()


def test_links_are_checked_while_the_linker_is_still_far_from_the_end(project, cast, monkeypatch):
    movie = place_people(bare_movie(project, 200), stage="links")
    project.rounds.all().delete()
    movie.keyframes.update(linked=False)
    link_people.enqueue(movie)
    monkeypatch.setattr("pipeline.ingest.preparation.find_links", unmatched)

    for _ in range(6):
        run(claim("models"))

    assert len(cast.annotators[0].do(expect="links")["items"]) == 29


def unmatched(movie, keyframes):
    return [(pair, {}) for pair in pairs_at(movie, [keyframe.time_ms for keyframe in keyframes])]


def test_no_unverified_link_runs_through_a_keyframe_flagged_while_the_linker_worked(project, monkeypatch):
    movie = place_people(bare_movie(project, 3), stage="boxes")
    movie.keyframes.update(linked=False)
    found = [(pair, pair.links()) for pair in pairs_at(movie, [0, 1000, 2000])]
    monkeypatch.setattr("pipeline.ingest.preparation.find_links", lambda *_: found)
    link_people.enqueue(movie)

    set_status(movie, [1000], Keyframe.Status.FLAGGED)
    run(claim("models"))

    assert tracklets(movie) == [[0], [1], [2]]
