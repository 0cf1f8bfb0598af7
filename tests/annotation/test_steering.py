"""Putting movies first, pausing them and giving them to people, as the queue and the pages then behave."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from pipeline.members import remove_member
from tests.support.scenes import STAND, Person, bare_movie, place_people, use_preset


def steer(admin, movie, status=200, **changes):
    response = admin.client.patch(f"{admin.api}/movies/{movie.pk}", changes, "application/json")
    assert response.status_code == status, response.content
    return response.json()


def order(person):
    """The movies of all that they are given, by name."""
    return "".join(task["movie"]["name"] for task in iter(lambda: person.do(STAND), None))


def reason(person, **options):
    return person.post("tasks/next", **options).json()["reason"]


@pytest.fixture
def movies(project):
    return [place_people(bare_movie(project, 1, name)) for name in "abcde"]


@pytest.mark.parametrize(("preset", "few"), [("standard", 10), ("standard", 0), ("paper", 10)])
def test_first_movies_come_first_then_ones_own_and_closed_ones_never(
    project, cast, movies, preset, few, monkeypatch
):
    monkeypatch.setattr("annotation.queue.selection.FEW_MOVIES", few)
    use_preset(project, preset)
    (a, _, c, d, e), (one, two, _) = movies, cast.annotators
    steer(cast.admin, a, paused=True)
    steer(cast.admin, c, given_to=["annotator2"])
    assert steer(cast.admin, d, given_to=["annotator1"])["given_to"] == ["annotator1"]
    steer(cast.admin, e, first=True)
    assert (order(one), order(two)) == ("edb", "ecb")
    assert "paused" in reason(one, movie=a.pk)
    assert "given to other people" in reason(one, movie=c.pk)
    assert one.client.get(f"{one.api}/movies/{c.pk}").json()["given_to"] is None
    steer(cast.admin, a, paused=False)
    steer(cast.admin, c, given_to=[])
    assert sorted(order(one)) == ["a", "c"]


def test_a_task_in_hand_counts_and_nothing_more_comes_from_a_paused_movie(project, cast, movies):
    use_preset(project, "solo")
    one, admin = cast.annotators[0], cast.admin
    admin.send(admin.next(box=movies[4].boxes.get().pk), {"yes": [STAND], "gold": True})
    project.practice, project.gold_share = False, 0
    project.save()
    held = one.next()
    one.post("tasks/skip", tasks=[one.next(holding=[held["id"]])["id"]])
    project.gold_share = 1
    project.save()
    admin.client.post("/p/lab/movies/steer/", {"do": "pause", "all": ""})
    assert one.send(held, {"yes": [STAND]}).json()["counted"] == 1
    assert "paused, or given to other people" in reason(one, skipped=True)
    assert "Nothing to label for now" in one.client.get("/p/lab/").text
    admin.client.post("/p/lab/movies/steer/", {"do": "resume", "movie": [movies[4].pk]})
    assert order(one) == "e"  # the gold question


def test_a_round_goes_to_a_reviewer_once_the_chosen_have_answered(project, cast, movies):
    reviewer, (one, two, _), admin = Person(project, "reviewer", "reviewer"), cast.annotators, cast.admin
    for movie in movies[:2]:
        assert (
            "needs 3 people, and only 2" in steer(admin, movie, given_to=["annotator1", "admin"])["too_few"]
        )
        one.do(STAND, movie=movie.pk)
    two.do(STAND)
    assert reviewer.next(review=True) is None  # a chosen admin is waited for
    assert order(admin)[:2] == "ab"
    assert "2 rounds are stuck" in admin.client.get("/p/lab/quality/").text
    steer(admin, movies[1], first=True)
    assert reviewer.next(review=True)["movie"]["name"] == "b"
    steer(admin, movies[1], paused=True)
    assert reviewer.next(review=True)["movie"]["name"] == "a"
    steer(admin, movies[0], given_to=None)
    assert "not paused" in reason(reviewer, review=True)


def test_pages_say_when_a_preset_or_a_leaver_makes_the_chosen_too_few(project, cast, movies):
    def warned():
        pages = ("", "team/", "quality/", f"movies/{movies[0].pk}/")
        return {"too few people" in cast.admin.client.get(f"/p/lab/{page}").text for page in pages}

    use_preset(project, "solo")
    assert "“researcher” is not" in steer(cast.admin, movies[0], 400, given_to=["researcher"])["detail"]
    steer(cast.admin, movies[0], 400, paused=True, name="b")
    assert not steer(cast.admin, movies[0], given_to=["annotator1"])["paused"]
    project.refresh_from_db()
    assert warned() == {False}
    use_preset(project, "lean")
    assert warned() == {True}
    use_preset(project, "solo")
    remove_member(project, cast.annotators[0].user)
    assert warned() == {True}
    assert "a" not in order(cast.annotators[1])


def test_the_queue_reads_no_steering_once_it_is_all_taken_back(project, cast, movies):
    def statements(person):
        with CaptureQueriesContext(connection) as captured:
            person.next()
        return len(captured)

    before = statements(cast.annotators[0])
    steer(cast.admin, movies[0], first=True)
    assert statements(cast.annotators[1]) > before
    steer(cast.admin, movies[0], first=False)
    assert statements(cast.annotators[2]) == before
