"""A task that has gone out of date is refreshed, with the edits that still apply."""

import re

import pytest
from playwright.sync_api import expect

from annotation.models import Answer, Lease
from detection.models import Box
from movies.models import Keyframe
from projects.vocabulary import NewLabel, add_labels
from tests.support.harness import wait_until
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, relink, truth, use_preset


@pytest.fixture
def me(project, cast):
    use_preset(project, "solo")
    return cast.admin


def correct_this(second):
    return f"review/?box={Box.objects.get(time_ms=second * 1000).pk}"


def decide(person, second, *labels):
    task = person.next(box=Box.objects.get(time_ms=second * 1000).pk)
    assert person.send(task, {"yes": list(labels)}).json()["uncounted"] == 0


def news(work):
    return expect(work.page.locator("#news"))


def check_now(work):
    """Has the page check its tasks, as it does on coming into view."""
    for _ in range(5):  # a cheap look and a check for each of two tasks may have been under way
        with work.page.expect_response(re.compile("tasks/(check|unchanged)$")):
            work.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def times_shown(work):
    work.wait_for_stills()
    return list(work.keyframes())


def test_a_person_opened_earlier_shows_the_correction_made_since(me, film, open_workspace, live_server):
    film(5)
    me.do(STAND)
    work = open_workspace(me, correct_this(4))
    work.page.goto(f"{live_server.url}/p/lab/{correct_this(3)}")
    work.wait_for_stills()
    work.press("3", "ArrowRight", "Enter")
    work.page.wait_for_url("**/p/lab/")

    work.page.goto(f"{live_server.url}/p/lab/{correct_this(4)}")
    work.wait_for_stills()

    assert work.chosen() == ["walk"]
    work.press("Enter")
    work.page.wait_for_url("**/p/lab/")
    assert truth() == {0: [STAND], 1: [STAND], 2: [STAND], 3: [WALK], 4: [WALK]}


def test_a_reviewers_edits_are_laid_over_what_another_has_decided_meanwhile(me, film, open_workspace):
    film(2)
    me.do(STAND)
    work = open_workspace(me, correct_this(0))
    work.press("a")

    decide(me, 1, WALK)

    news(work).to_contain_text("0:01: It has been changed from “stand” to “walk”. Your edits are kept")
    assert len(times_shown(work)) == 2
    work.press("Enter")
    work.page.wait_for_url("**/p/lab/")
    assert truth() == {0: [STAND, TALK], 1: [WALK, TALK]}


def test_a_decision_that_arrives_second_comes_back_to_be_looked_at(me, film, open_workspace):
    film(2)
    me.do(STAND)
    work = open_workspace(me, correct_this(0))
    work.press("a", "ArrowRight")
    work.page.route("**/answers", lambda route: route.abort())
    work.press("Enter")
    expect(work.page.locator("#saving")).to_contain_text("unsent")

    decide(me, 1, WALK)
    work.page.unroute("**/answers")

    news(work).to_contain_text("0:01: It has been changed from “stand” to “walk”")
    assert (times_shown(work), truth()) == (["0:01"], {0: [STAND, TALK], 1: [WALK]})
    work.press("Enter")
    work.page.wait_for_url("**/p/lab/")
    assert truth() == {0: [STAND, TALK], 1: [WALK, TALK]}


def test_news_and_edits_outlast_a_reload_and_undo_stays_on_the_task(me, film, open_workspace):
    film(2)
    me.do(STAND)
    work = open_workspace(me, correct_this(0))
    work.press("a")
    decide(me, 1, WALK)
    news(work).to_contain_text("from “stand” to “walk”")

    work.page.reload()
    work.wait_for_stills()
    work.press("u")

    assert work.last_toast() == "Nothing more to undo."
    assert [name.split()[0] for name in work.chosen()] == ["stand", "talk"]
    news(work).to_contain_text("from “stand” to “walk”")
    work.page.get_by_role("button", name="OK", exact=True).click()
    work.page.reload()
    work.wait_for_stills()
    news(work).to_be_empty()


def test_a_task_that_comes_back_behind_another_says_why(me, cast, film, open_workspace):
    film(1, [LEFT, RIGHT])
    first, second, _ = cast.annotators
    left, right = first.next(), second.next()
    first.send(left, {"flag": "bad_box"})
    film(2)
    work = open_workspace(me)
    work.wait_for_next_clip()
    work.page.route("**/answers", lambda route: route.abort())
    work.press("b", "ArrowRight", "Enter")
    work.wait_for("propose")
    second.send(right, {"flag": "bad_box"})
    work.page.unroute("**/answers")
    news(work).to_contain_text("not counted")
    check_now(work)

    work.propose(["sit"])

    work.wait_for("boxes")
    news(work).to_contain_text("A box has been reported as bad. Your edits are kept")


@pytest.mark.parametrize(
    ("key", "start", "rest", "answer"),
    [
        ("/", "wa", "lk", {"yes": [WALK]}),
        ("o", "jug", "gle", {"yes": [SIT], "other": True, "note": "juggle"}),
    ],
    ids=["a label's name", "a note"],
)
def test_a_change_waits_until_the_typing_is_done(me, cast, film, open_workspace, key, start, rest, answer):
    film(2, [LEFT, RIGHT])
    other = cast.annotators[0]
    theirs = other.next()
    work = open_workspace(me)
    work.press("2", key, *start)
    other.send(theirs, lambda item: {"flag": "content"} if item["time"] == 1000 else {"yes": [STAND]})
    check_now(work)

    work.press(*rest, "Enter")

    news(work).to_contain_text("0:01: Footage there has been flagged")
    work.submit()
    assert Answer.objects.get(user=me.user).body == answer


def test_a_keyframe_flagged_on_one_person_is_not_shown_for_the_next(me, film, open_workspace):
    film(3, [LEFT, RIGHT])
    work = open_workspace(me)
    work.wait_for_next_clip()
    work.press("1", "ArrowRight", "x", "ArrowRight")

    work.submit()

    for time in ("0:00", "0:02"):
        assert times_shown(work) == [time]
        duration = work.page.wait_for_function("() => document.querySelector('video').duration")
        assert duration.json_value() <= 1.6
        work.propose(["sit"])
    work.wait_for("idle")
    assert truth() == {0: [SIT, STAND], 2: [SIT, STAND]}
    assert not Answer.objects.filter(counted=False).exists()


def test_a_keyframe_that_someone_else_flags_leaves_an_open_task_and_the_edits_stay(
    me, cast, film, open_workspace
):
    film(3, [LEFT, RIGHT])
    other = cast.annotators[0]
    theirs = other.next()
    work = open_workspace(me)
    work.press("2")

    other.send(theirs, lambda item: {"flag": "content"} if item["time"] == 1000 else {"yes": [STAND]})

    news(work).to_contain_text("0:01: Footage there has been flagged")
    for time in ("0:00", "0:02"):
        assert (times_shown(work), work.chosen()) == ([time], ["sit"])
        work.submit()
    assert truth() == {0: [SIT, STAND], 2: [SIT, STAND]}


def test_a_flag_is_sent_even_if_its_keyframe_leaves_the_task_first(me, cast, film, open_workspace):
    film(2)
    work = open_workspace(me)
    work.press("x")
    Lease.objects.all().delete()

    cast.annotators[0].do(STAND)

    wait_until(Keyframe.objects.filter(time_ms=0, status="flagged").exists, "the flag", 60)


def test_the_loop_beside_a_keyframe_just_flagged_never_shows_it(me, film, open_workspace):
    film(4)
    work = open_workspace(me)
    work.press("1", "ArrowRight", "x", "ArrowRight")

    unblurred = work.page.evaluate("""() => new Promise((resolve) => {
        const video = document.querySelector("video");
        const times = [];
        const look = () => {
            if (video.readyState && !video.seeking && !video.matches(".blurred"))
                times.push(video.currentTime);
            if (times.at(-1) < times.at(-2)) resolve(times);
            else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
    })""")

    assert min(unblurred) >= 1.5


def test_links_are_asked_afresh_after_the_boxes_are_corrected(me, film, open_workspace, monkeypatch):
    film(2, stage="boxes")
    work = open_workspace(me)
    work.accept_all()
    work.wait_for("links")
    work.press("Shift+U")
    work.wait_for("boxes")

    work.press("ArrowRight", "n", "Enter")
    work.wait_for("idle")
    relink(monkeypatch)

    expect(work.page.locator(".strip")).to_have_count(2)
    work.accept_all()
    assert Keyframe.objects.get(time_ms=1000).links_verified
    assert not Answer.objects.filter(counted=False).exists()


def test_a_split_is_kept_when_a_box_is_added_under_a_links_task(me, film, open_workspace):
    film(3, stage="boxes")
    work = open_workspace(me)
    work.accept_all()
    work.wait_for("links")
    work.wait_for_stills()
    work.press("k", "Shift+U")
    work.wait_for("boxes")

    work.press("ArrowRight", "ArrowRight", "n", "Enter")

    news(work).to_contain_text("0:02: The boxes have changed. Your edits are kept")
    expect(work.page.locator(".strip")).to_have_count(3)
    work.accept_all()
    assert len(set(Box.objects.values_list("person", flat=True))) == 3
    assert not Answer.objects.filter(counted=False).exists()


def test_a_fixed_box_is_kept_when_a_vote_removes_its_neighbour(me, cast, film, open_workspace):
    film(1, [LEFT, RIGHT])
    first, second, _ = cast.annotators
    left, right = first.next(), second.next()
    first.send(left, {"flag": "bad_box"})
    work = open_workspace(me)
    work.press("b", "ArrowRight")

    second.send(right, {"flag": "not_person"})

    news(work).to_contain_text("The boxes have changed")
    expect(work.page.locator(".tally")).to_have_text("1 box")
    work.accept_all()
    assert Box.objects.present().get().x1 > LEFT[0]


def test_a_label_added_before_a_task_was_given_out_is_offered_in_it(project, me, film, open_workspace):
    work = open_workspace(me)
    add_labels(project, [NewLabel("juggle", "Person-object")])
    film(1)

    work.wait_for("propose")
    work.propose(["stand", "juggle"])

    assert truth() == {0: [STAND, 81]}


def test_a_yes_takes_the_place_of_the_last_in_a_pick_one_group(cast, film, open_workspace):
    film(1)
    for person, pose in zip(cast.annotators, (SIT, STAND, STAND), strict=True):
        person.do(pose)
    work = open_workspace(cast.admin)

    work.press("j", "j")
    work.submit()

    assert Answer.objects.latest("pk").body == {"yes": [STAND], "no": [SIT]}


def test_someone_who_leaves_the_project_loses_sight_of_its_footage(cast, film, open_workspace):
    film(1)
    work = open_workspace(cast.annotators[0])

    cast.annotators[0].user.memberships.all().delete()

    expect(work.page.locator(".message h2")).to_have_text("This project is no longer open to you")
    expect(work.page.locator("video")).to_have_count(0)


def test_the_news_a_flagged_strip_and_the_offer_of_skipped_work_are_accessible(
    me, film, open_workspace, accessibility_faults
):
    film(4, stage="links")
    work = open_workspace(me)
    work.press("x")
    Keyframe.objects.filter(time_ms=3000).update(status=Keyframe.Status.EXCLUDED)
    news(work).to_contain_text("0:03")
    work.wait_for_stills()
    expect(work.page.locator(".crop.flagged")).to_have_count(1)
    assert not accessibility_faults(work.page)

    work.press("l", "l")
    expect(work.page.get_by_role("button", name="Do the skipped work")).to_be_visible()
    assert not accessibility_faults(work.page)
