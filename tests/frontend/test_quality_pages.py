"""The browser, examples, notes and flagged content."""

import pytest
from playwright.sync_api import expect

from annotation.models import Example, Round
from consensus.models import Truth
from detection.models import Box
from movies.models import Keyframe
from projects.new_project import create_project
from tests.frontend.quality_pages import link, sheet, stills, text_of
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    Person,
    bare_movie,
    drain,
    finish,
    place_people,
    use_preset,
)

SECTIONS = ["quality/", *(f"quality/{name}/" for name in ("annotators", "classes", "gold", "notes"))]
FOR_ADMINS = ["quality/flagged/", "quality/flagged/excluded/", "quality/notes/label/"]


@pytest.fixture
def labelled(project, cast):
    """The first annotator labels movie b, and the second movie a, where two people sit and talk."""
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 3, "b"))
    finish(cast.annotators[:1], STAND)
    place_people(bare_movie(project, 2, "a"), [LEFT, RIGHT])
    finish(cast.annotators[1:2], SIT, TALK)
    return movie


def test_each_role_gets_only_its_own_pages_and_actions(project, cast, labelled):
    reviewer, annotator = Person(project, "reviewer", "reviewer"), cast.annotators[0]
    outsider = Person(create_project("other"), "outsider", "reviewer")
    personal = f"quality/annotators/{annotator.user.pk}/"

    def statuses(method, path):
        people = (annotator, cast.researcher, reviewer, outsider)
        return [getattr(person.client, method)(f"/p/lab/{path}").status_code for person in people]

    for path in [*SECTIONS, personal, "quality/time.csv", "quality/notes.csv", "quality/progress.svg"]:
        assert statuses("get", path) == [403, 403, 200, 404], path
    for path in FOR_ADMINS:
        assert statuses("get", path) == statuses("post", path) == [403, 403, 403, 404], path
    assert statuses("post", personal) == [403, 403, 403, 404]
    assert statuses("get", "browse/") == [403, 200, 200, 404]
    assert statuses("post", "browse/")[:2] == statuses("post", "quality/gold/")[:2] == [403, 403]
    assert reviewer.client.get(f"/p/lab/quality/annotators/{outsider.user.pk}/").status_code == 404


def test_ids_from_another_project_reach_nothing(project, cast, labelled):
    outsider = Person(create_project("other"), "outsider", "reviewer")
    truth = Truth.objects.first()
    about = {"box": truth.box_id, "label": truth.label_id}

    assert outsider.client.post("/p/other/browse/", about).status_code == 404
    Example.objects.create(box=truth.box, label=truth.label)
    outsider.client.post("/p/other/browse/", about | {"remove": ""})
    assert Example.objects.exists()
    for query in (
        f"movie={labelled.pk}",
        f"after={truth.box_id}",
        "label=x",
        f"before={10**30}",
    ):
        response = outsider.client.get(f"/p/other/browse/?{query}")
        assert (response.status_code, stills(response)) == (404, [])
    assert outsider.client.post("/p/other/browse/", {"box": "9" * 30}).status_code == 400


@pytest.mark.parametrize("movies_counted", [0, 2])
def test_ground_truth_is_filtered_by_movie_label_and_annotator(cast, labelled, monkeypatch, movies_counted):
    monkeypatch.setattr("quality.summaries.MOST_MOVIES_INLINE", movies_counted)

    def found(**query):
        return stills(cast.admin.client.get("/p/lab/browse/", query))

    in_a, in_b = ["a at 0:01"] * 2, ["b at 0:01"]
    assert found() == in_a + in_b
    assert found(movie=labelled.pk) == found(annotator=cast.annotators[0].user.pk) == in_b
    assert found(label=TALK) == in_a
    assert found(label=TALK, annotator=cast.annotators[0].user.pk) == []


def test_paging_forwards_and_back_shows_everyone_once(cast, labelled, monkeypatch):
    monkeypatch.setattr("frontend.views.quality.truth.PAGE", 1)

    def walk(query, words):
        while query is not None:
            response = cast.admin.client.get(f"/p/lab/browse/{query}")
            yield query, [person["box"].pk for person in response.context["people"]]
            query = link(response, words)

    queries, pages = zip(*walk("", "Next"), strict=True)

    middles = Box.objects.filter(time_ms=1000).order_by("movie__name", "pk")
    assert pages == tuple([box.pk] for box in middles)
    assert tuple(page for _, page in walk(queries[-1], "Previous")) == pages[::-1]


def test_a_researcher_learns_nothing_of_who_answered(cast, labelled):
    response = cast.researcher.client.get("/p/lab/browse/", {"annotator": cast.annotators[0].user.pk})

    assert len(stills(response)) == 3
    assert not any(word in response.text for word in ("annotator1", "annotator2", "Answered by", "Correct"))
    assert "annotator1" in text_of(cast.admin, "browse/")


def test_examples_reach_annotators_up_to_a_limit_and_can_be_removed(cast, labelled, monkeypatch):
    monkeypatch.setattr("annotation.examples.MOST_EXAMPLES", 2)
    choices = [
        {"box": truth.box_id, "label": truth.label_id} for truth in Truth.objects.filter(label__number=STAND)
    ]

    def examples():
        groups = cast.annotators[0].client.get("/api/projects/lab/vocabulary").json()["groups"]
        return [example for group in groups for label in group["labels"] for example in label["examples"]]

    for choice in choices:
        cast.admin.client.post("/p/lab/browse/", choice)
    assert "has 2 examples already" in text_of(cast.admin, f"browse/?label={STAND}")
    assert len(examples()) == 2
    cast.admin.client.post("/p/lab/browse/", choices[0] | {"remove": ""})
    assert len(examples()) == 1


def test_a_note_becomes_a_label_and_its_movie_goes_round_again(project, cast, labelled):
    noted, annotator = place_people(bare_movie(project, 2, "c")), cast.annotators[0]
    notes = iter(["<b>Juggling", " <b>juggling "])
    annotator.send(annotator.next(), lambda item: {"yes": [STAND], "other": True, "note": next(notes)})

    page = cast.admin.client.get("/p/lab/quality/notes/")
    assert (stills(page), "<b>" in page.text) == (["c at 0:00"], False)
    assert "vocabulary covers86.6%" in text_of(cast.admin, "quality/notes/")  # 13 labels, and 2 others
    assert sheet(cast.admin, "notes")["<b>juggling"]["Answers"] == 2
    path = link(page, "Add as a label")
    assert [movie["name"] for movie in cast.admin.client.get(path).context["movies"] if movie["ticked"]] == [
        "c"
    ]

    sent = {"name": "Stand", "group": project.groups.last().pk, "movies": [noted.pk]}
    assert "in the vocabulary twice" in cast.admin.client.post(path, sent).text
    cast.admin.client.post(path, sent | {"name": "<b>juggling"})
    drain("labels")

    assert annotator.do(81)["movie"]["name"] == "c"
    assert annotator.next() is None
    cast.admin.client.post(
        link(cast.admin.client.get("/p/lab/quality/notes/"), "Send round"), {"movies": labelled.pk}
    )
    drain("labels")
    assert annotator.next()["items"][0]["candidates"] == [81]


def test_a_flagged_keyframe_is_excluded_and_put_back(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    annotator, keyframe = cast.annotators[0], Keyframe.objects.get()
    annotator.send(annotator.next(), {"flag": "content"})
    assert "1 flagged keyframe is out of the queue" in text_of(cast.admin, "quality/")
    assert "Flagged by annotator1" in text_of(cast.admin, "quality/flagged/")

    def decide(path, decision):
        return cast.admin.client.post(
            f"/p/lab/quality/{path}", {"keyframe": keyframe.pk, "decision": decision}
        )

    assert decide("flagged/", "deleted").status_code == 400
    decide("flagged/", "excluded")
    decide("flagged/", "open")  # from a page that another admin had left open
    assert sheet(cast.admin, "progress")["Excluded"]["Keyframes"] == 1
    assert annotator.next() is None

    decide("flagged/excluded/", "open")
    assert annotator.do(STAND, expect="propose")
    assert sheet(cast.admin, "progress")["Settled"]["Keyframes"] == 1


@pytest.fixture
def visit(live_server, cast, page):
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return lambda path: page.goto(f"{live_server.url}/p/lab/{path}")


def test_every_page_is_accessible_and_its_pictures_load(
    project, cast, film, page, visit, accessibility_faults
):
    for path in [*SECTIONS, *FOR_ADMINS[:2], "browse/"]:
        assert 'class="empty"' in cast.admin.client.get(f"/p/lab/{path}").text
    movie, first = film(3), cast.annotators[0]
    first.send(first.next(), {"yes": [STAND, TALK], "other": True, "note": "juggling"})
    finish(cast.annotators, STAND, TALK)
    review = cast.admin.next(box=movie.boxes.earliest("time_ms").pk)
    cast.admin.send(
        review, lambda item: {"flag": "content"} if item["time"] else {"yes": [STAND], "gold": True}
    )
    assert Round.objects.filter(kind="gold").count() == 1

    personal = f"quality/annotators/{first.user.pk}/"
    for path in [
        *SECTIONS,
        *FOR_ADMINS[::2],
        personal,
        "quality/notes/?note=juggling",
        f"browse/?label={STAND}",
    ]:
        visit(path)
        page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
        assert not page.locator(".empty").count(), path
        assert accessibility_faults(page) == [], path

    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    assert accessibility_faults(page) == []


def test_a_still_plays_with_its_box_and_correcting_it_leads_back(project, cast, film, page, visit):
    use_preset(project, "solo")
    film(4, lambda time_ms: {time_ms // 3000: RIGHT if time_ms > 1000 else LEFT})
    finish(cast.annotators, STAND)
    visit(f"browse/?label={STAND}")
    browsing = page.url

    picture, box = (page.locator(f".footage {part}").first.bounding_box() for part in ("img", "rect"))
    drawn_width = picture["height"] * 160 / 96
    assert box["x"] - picture["x"] == pytest.approx(
        (picture["width"] - drawn_width) / 2 + 0.1 * drawn_width, abs=6
    )
    page.get_by_role("button", name="Play movie0 at 0:01").click()
    page.wait_for_function("() => document.querySelector('dialog rect').x.baseVal.value > 0.5 * 160")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("dialog", name="movie0 at 0:03")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Correct this: movie0 at 0:03").click()
    expect(page.get_by_role("button", name="Submit")).to_be_enabled()
    page.keyboard.press("2")
    page.keyboard.press("Shift+Enter")

    page.wait_for_url(browsing)
    expect(page.get_by_role("button", name="Play")).to_have_count(1)


def test_figures_that_are_behind_update_themselves(project, page, visit, monkeypatch):
    monkeypatch.setattr("quality.summaries.MOST_MOVIES_INLINE", 0)
    place_people(bare_movie(project, 3))
    visit("quality/")
    expect(page.get_by_text("These figures are behind")).to_be_visible()

    drain("labels")

    expect(page.get_by_role("row", name="Propose 3 100%")).to_be_visible()
    expect(page.get_by_text("These figures are behind")).to_have_count(0)


def test_someone_settled_with_no_label_can_be_found_and_corrected(project, cast):
    use_preset(project, "solo")
    project.groups.update(required=False)
    place_people(bare_movie(project, 1), [LEFT, RIGHT])
    cast.annotators[0].do()

    page = cast.admin.client.get("/p/lab/browse/")

    assert len(stills(page)) == 1
    assert "None of the actions" in page.text and "Correct" in page.text


def test_a_label_is_added_from_the_vocabulary_page_and_seen_there(project, cast):
    admin = cast.admin.client
    path = link(admin.get("/p/lab/vocabulary/"), "Add a label")

    added = admin.post(path, {"name": "mop", "group": project.groups.last().pk}, follow=True)

    assert added.redirect_chain == [("/p/lab/vocabulary/", 302)]
    assert "“mop” is in the vocabulary." in added.text
