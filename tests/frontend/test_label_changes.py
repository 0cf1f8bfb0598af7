"""What the pages show, and how gold is marked, after labels were added, corrected or set aside."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation.models import Example, Round
from pipeline.project_settings import add_label
from pipeline.recount import ask_again, set_aside
from projects.vocabulary import NewLabel
from releases.freeze import freeze_now
from tests.frontend.quality_pages import sheet, stills, text_of
from tests.frontend.tabs import admin_tab
from tests.releases.imports import WALKING, imported, written
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WALK,
    bare_movie,
    drain,
    finish,
    place_people,
    use_preset,
)

ADD = "/p/lab/quality/notes/label/"


@pytest.fixture
def movie(project, cast):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 1))
    finish(cast.annotators[:1], STAND, TALK)
    return movie


def correct(person, movie, *labels, **more):
    task = person.next(box=movie.boxes.order_by("pk").first().pk)
    assert person.send(task, {"yes": labels, **more}).json()["counted"]


@pytest.fixture
def gold(project, cast, movie):
    correct(cast.admin, movie, STAND, TALK, gold=True)
    project.gold_share, project.practice = 1, False
    project.save()


def is_right(cast, person, task, *labels):
    assert Round.objects.get(pk=task["items"][0]["round"]).kind == "gold"
    assert person.send(task, {"yes": labels}).json()["counted"]
    return bool(sheet(cast.admin, "accuracy")[person.user.username]["Gold right"])


@pytest.mark.parametrize(
    ("group", "answer", "right"),
    [
        ("Actions", [STAND, TALK, 81], True),
        ("Actions", [STAND, TALK], True),
        ("Actions", [STAND, 81], False),
        ("Pose", [81, TALK], True),
        ("Pose", [SIT, TALK], False),
    ],
)
def test_a_label_that_the_reviewer_could_not_give_costs_no_marks(project, cast, gold, group, answer, right):
    add_label(project, NewLabel("new", group))
    person = cast.annotators[1]

    assert is_right(cast, person, person.next(), *answer) == right


def test_gold_takes_up_a_label_that_has_been_round_for_those_who_were_offered_it(project, cast, gold, movie):
    early, late, careful = cast.annotators
    before = early.next()
    ask_again(add_label(project, NewLabel("juggle")), [movie])
    drain("labels")
    cast.admin.do(81, expect="verify")

    assert is_right(cast, early, before, STAND, TALK)
    assert not is_right(cast, late, late.next(), STAND, TALK)
    assert is_right(cast, careful, careful.next(), STAND, TALK, 81)
    assert "juggle" in text_of(cast.admin, "quality/gold/")


def test_a_retired_label_costs_no_marks(project, cast, gold):
    project.labels.filter(number__in=[STAND, TALK]).update(retired=timezone.now())
    person = cast.annotators[1]

    assert is_right(cast, person, person.next(), WALK)


def test_bringing_a_label_back_costs_no_marks_for_answers_given_without_it(project, cast, gold):
    talk, (_, early, late) = project.labels.get(number=TALK), cast.annotators
    admin_tab(cast.admin.client, talk).send(is_retired="on")
    assert is_right(cast, early, early.next(), STAND)

    admin_tab(cast.admin.client, talk).send(is_retired=None)
    drain("labels")

    assert not is_right(cast, late, late.next(), STAND)
    assert sheet(cast.admin, "accuracy")[early.user.username]["Gold right"] == 1


def test_an_example_is_shown_only_while_its_person_has_the_label(project, cast, movie):
    def examples():
        groups = cast.annotators[0].client.get("/api/projects/lab/vocabulary").json()["groups"]
        return [label["id"] for group in groups for label in group["labels"] if label["examples"]]

    for number in (STAND, TALK):
        Example.objects.create(label=project.labels.get(number=number), box=movie.boxes.get())

    correct(cast.admin, movie, SIT, TALK)
    assert examples() == [TALK]
    correct(cast.admin, movie, STAND, TALK)
    assert examples() == [STAND, TALK]


def test_setting_aside_and_restoring_say_which_labels_will_change(project, cast, movie):
    def changes():
        text = text_of(cast.admin, f"quality/annotators/{cast.annotators[0].user.pk}/")
        return re.findall(r"(stand|sit|talk to)\D* (\d) ?(\d)", text)

    assert changes() == [("stand", "1", "0"), ("talk to", "1", "0")]

    set_aside(project, cast.annotators[0].user.pk)
    for _ in ("before the recount", "after it"):
        assert changes() == [("stand", "0", "1"), ("talk to", "0", "1")]
        drain("labels")

    cast.annotators[1].do(SIT, TALK)
    assert changes() == [("sit", "1", "0")]  # the two would tie


@pytest.mark.parametrize("most_inline", [5, 0])
def test_adding_a_label_counts_what_is_labelled_before_anyone_opens_quality(
    cast, movie, monkeypatch, most_inline
):
    monkeypatch.setattr("quality.summaries.MOST_MOVIES_INLINE", most_inline)

    assert "movie 1 labelled" in text_of(cast.admin, "quality/notes/label/")


def test_sending_no_movie_round_is_no_success(project, cast, movie):
    add_label(project, NewLabel("juggle"))

    assert "Tick the movies to send round." in cast.admin.client.post(f"{ADD}?label=81").text


def test_a_movie_with_no_video_stays_labelled_when_it_is_sent_round(project, cast, tmp_path):
    imported(written(tmp_path, "train.csv", WALKING))

    ask_again(add_label(project, NewLabel("juggle")), project.movies.all())
    drain("labels")

    assert "100% 100% 100% No video" in text_of(cast.admin, "")
    assert "Keyframes settled100%" in text_of(cast.admin, "quality/")


def test_a_note_is_handled_whatever_its_label_is_called(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    cast.admin.send(cast.admin.next(), {"yes": [STAND], "other": True, "note": "Throwing  Balls"})

    cast.admin.client.post(
        f"{ADD}?note=throwing+balls", {"name": "juggle", "group": project.groups.last().pk}
    )
    project.labels.filter(name="juggle").update(name="toss")

    for path in ("quality/notes/", "quality/notes/?note=throwing+balls"):
        text = text_of(cast.admin, path)
        assert "Now the label “toss”" in text and "Add as a label" not in text
    assert "has the note" in text_of(cast.admin, "quality/notes/label/?label=81")


def test_reviewers_find_the_boxes_that_were_removed_as_not_a_person(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1), [LEFT, RIGHT])
    cast.admin.send(cast.admin.next(), {"flag": "not_person"})
    removed = project.rounds.get(box__removed="consensus").box_id
    finish([cast.admin], STAND)

    response = cast.admin.client.get("/p/lab/browse/?show=removed")

    assert len(stills(response)) == 1 and f"?box={removed}&" in response.text and ">Restore<" in response.text
    assert f"?box={removed}&" not in cast.admin.client.get("/p/lab/browse/").text
    assert "Not a person" not in text_of(cast.researcher, "browse/?show=removed")

    assert cast.admin.send(cast.admin.next(box=removed), {"yes": [SIT]}).json()["counted"]
    assert stills(cast.admin.client.get("/p/lab/browse/?show=removed")) == []


def test_a_comparison_says_where_labels_changed_and_which_limits(project, cast):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 4, "hall"))
    finish([cast.admin], STAND)
    freeze_now(project, "v1")
    task = cast.admin.next(box=movie.boxes.get(time_ms=0).pk)
    cast.admin.send(task, lambda item: None if item["time"] == 2000 else {"yes": [WALK]})
    project.groups.filter(name="Person-object").update(limit=2)

    found = cast.researcher.client.get("/api/projects/lab/releases/v1/changes").json()

    change = {"movie": "hall", "person_id": 0, "added": ["walk"], "removed": ["stand"]}
    spans = [{"first_ms": 0, "last_ms": 1000}, {"first_ms": 3000, "last_ms": 3000}]
    assert found["places"] == [change | span for span in spans]
    assert found["movies"] == [{"name": "hall", "before": 4, "after": 4, "added": 3, "removed": 3}]
    limit = "Group “Person-object” went from optional with at most 3 to optional with at most 2."
    assert found["changes"] == [limit]
    page = text_of(cast.researcher, "export/releases/v1/changes/")
    assert limit in page and "0:00 to 0:01" in page


def test_an_admin_lets_a_label_into_exports_and_takes_that_back(
    live_server, project, cast, movie, page, accessibility_faults
):
    add_label(project, NewLabel("<b>juggle</b>"))
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/export/")
    row = page.get_by_role("row", name="<b>juggle</b>")

    for button, outcome in (("It does not occur in the rest", "Absent"), ("Take that back", "Held back")):
        assert accessibility_faults(page) == []
        row.get_by_role("link").click()
        expect(page.get_by_role("checkbox", name="1 keyframe not asked")).to_be_checked()
        assert accessibility_faults(page) == []
        page.get_by_role("button", name=button).click()
        expect(row).to_contain_text(outcome)

    row.get_by_role("link").click()
    page.get_by_role("button", name="Send round again").click()
    drain("labels")
    page.reload()
    expect(row.get_by_role("cell")).to_have_text(["1", "0", re.compile("Held back")])
