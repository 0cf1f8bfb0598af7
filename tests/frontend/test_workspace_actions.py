"""Proposing, verifying and reviewing, in a real browser against the real queue."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation.models import Answer, Example, Round
from movies.models import Keyframe
from projects.vocabulary import NewLabel, add_labels
from tests.support.scenes import CARRY, LEFT, RIGHT, SIT, STAND, TALK, WALK, finish, truth, use_preset

SWIM = 13
COUNT_INTERRUPTED_SEEKS = """(keys) => {
    const { get, set } = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
    let interrupted = 0;
    Object.defineProperty(document.querySelector("video"), "currentTime", {
        get,
        set(time) { interrupted += this.seeking; set.call(this, time); },
    });
    for (const key of keys) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return interrupted;
}"""
FREEZE_UNTIL_LOADED_AGAIN = """(video) => {
    video.playbackRate = 0;
    Object.defineProperty(video, "playbackRate", { set() {} });
}"""
PAUSE_BETWEEN_FRAMES = """(video) => {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "p", bubbles: true }));
    return video.paused;
}"""
NOTE_SEEKS = """(video) => {
    window.seeks = [];
    video.addEventListener("seeking", () => seeks.push(video.currentTime));
}"""


@pytest.fixture
def alone(project, cast):
    use_preset(project, "solo")
    return cast.annotators[0]


def bodies(stage):
    answers = Answer.objects.filter(stage=stage, counted=True, correction=None)
    return [answer.body for answer in answers.order_by("round__time_ms", "pk")]


def test_a_label_holds_from_where_it_is_marked_until_it_is_changed(alone, film, open_workspace):
    film(4)
    work = open_workspace(alone)

    work.press("1", "a", "ArrowRight", "ArrowRight", "3", "a", "ArrowLeft", "q", "Enter")
    work.wait_until_stopped()
    work.submit()

    assert truth() == {0: [STAND, TALK], 1: [STAND, CARRY, TALK], 2: [WALK, CARRY], 3: [WALK, CARRY]}
    work.wait_for("idle")


def test_quick_steps_never_interrupt_a_seek_and_end_on_the_last_one(alone, film, open_workspace):
    film(4)
    work = open_workspace(alone)
    work.press("p")
    work.page.wait_for_function("() => document.querySelector('video').readyState > 1")

    keys = ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowRight", "ArrowRight"]
    assert work.page.evaluate(COUNT_INTERRUPTED_SEEKS, keys) == 0

    work.page.wait_for_function("() => document.querySelector('video').currentTime == 3")


def test_a_clip_that_freezes_starts_again_by_itself(alone, film, open_workspace):
    film(2)
    work = open_workspace(alone)
    work.page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    work.page.locator("video").evaluate(FREEZE_UNTIL_LOADED_AGAIN)

    work.press("1", "Home", "Enter")
    work.wait_until_stopped()
    work.submit()

    assert truth() == {0: [STAND], 1: [STAND]}


def test_only_keyframes_that_were_on_screen_are_submitted(alone, film, open_workspace):
    film(8)
    work = open_workspace(alone)

    work.press("2", "ArrowRight")
    work.page.get_by_role("button", name="Keyframe 6,").click()
    expect(work.page.get_by_role("button", name="Submit 3")).to_be_visible()
    work.press("Shift+Enter")
    work.wait_until_saved()

    assert truth() == {0: [SIT], 1: [SIT], 5: [SIT]}


def test_the_page_holds_answers_to_the_groups_rules(alone, film, open_workspace):
    film(1)
    work = open_workspace(alone)

    work.press("Enter")
    assert work.last_toast() == "Choose a label from Pose."
    work.press("1", "q", "w", "e", "r")
    assert "at most 3 labels" in work.last_toast()
    work.toggle("swi")
    work.press("u", "u")

    assert work.chosen() == ["stand", "carry/hold (an object)", "touch (an object)"]


def test_a_vocabulary_with_no_required_group_takes_no_label_as_an_answer(project, cast, film, open_workspace):
    project.labels.all().delete()
    project.groups.all().delete()
    add_labels(project, [NewLabel("<b>groom</b>"), NewLabel("feed")])
    use_preset(project, "solo")
    film(2)
    work = open_workspace(cast.annotators[0])

    work.press("ArrowRight")
    work.page.get_by_role("button", name="<b>groom</b>").click()
    work.submit()

    assert bodies("propose") == [{"yes": []}, {"yes": [project.labels.get(name="<b>groom</b>").number]}]


def test_a_label_is_found_with_or_without_its_accents(project, alone, film, open_workspace):
    add_labels(project, [NewLabel("Écrire", "Person-object"), NewLabel("bañarse", "Person-object")])
    film(1)
    work = open_workspace(alone)

    work.toggle("ecr")
    work.toggle("bañ")

    assert set(work.chosen()) == {"Écrire", "bañarse"}


def test_flags_and_other_action_reach_the_server(alone, film, open_workspace):
    film(4)
    work = open_workspace(alone)

    work.press("1", "o")
    work.page.keyboard.type("juggling")
    work.press("Enter", "ArrowRight", "Shift+X", "ArrowRight", "Shift+Delete", "ArrowRight", "x")
    work.submit()

    flags = [{"flag": "bad_box"}, {"flag": "not_person", "no": []}, {"flag": "content"}]
    assert bodies("propose") == [{"yes": [STAND], "other": True, "note": "juggling"}, *flags]


def test_a_key_pressed_just_as_a_dialog_closes_counts(alone, film, open_workspace):
    film(1)
    work = open_workspace(alone)

    for _ in range(10):
        work.press("1", "o", "Escape", "2")
        assert work.chosen() == ["sit"]


def test_a_keyframe_that_someone_flags_meanwhile_is_left_out(alone, film, open_workspace):
    movie = film(3)
    work = open_workspace(alone)
    movie.keyframes.filter(time_ms=1000).update(status=Keyframe.Status.FLAGGED)
    work.page.route("**/*.jpg", lambda route: route.continue_())  # turns the browser's cache off
    work.page.reload()

    work.propose(["sit"])

    assert sorted(Answer.objects.values_list("round__time_ms", flat=True)) == [0, 2000]


def test_undo_reopens_the_last_answer_and_the_correction_supersedes_it(alone, film, open_workspace):
    film(1, [LEFT, RIGHT])
    work = open_workspace(alone)
    work.propose(["sit"])
    work.wait_for_stills()
    work.press("3")

    work.press("Shift+U")
    expect(work.page.get_by_role("heading", level=1)).to_contain_text("correcting")
    work.propose(["stand"])

    assert (truth(), Answer.objects.count()) == ({0: [STAND]}, 2)
    assert work.chosen() == ["walk"]


def test_a_skipped_task_goes_to_someone_else(alone, cast, film, open_workspace):
    film(1)
    work = open_workspace(alone)

    with work.page.expect_response("**/tasks/skip"):
        work.press("1", "l", "l")

    work.wait_for("idle")
    assert cast.annotators[1].next()["stage"] == "propose"


def test_the_last_answer_carries_into_a_run_that_was_fetched_before_it(alone, film, open_workspace):
    film(32)
    work = open_workspace(alone)
    work.page.wait_for_function(
        "() => performance.getEntriesByType('resource').some((r) => r.name.includes('stills/30000-'))"
    )
    work.press("3", "a", *["ArrowRight"] * 29)

    work.submit()

    expect(work.screen).to_have_attribute("data-items", "2")
    assert [name.split()[0] for name in work.chosen()] == ["walk", "talk"]
    work.wait_for_stills()
    fetched = work.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert [name.rpartition("/")[2] for name in fetched if name.endswith(".jpg")] == ["0.jpg"]


def test_verifying_stops_for_a_new_candidate_and_carries_the_rest(cast, film, open_workspace):
    film(4)
    for person in cast.annotators:
        person.send(person.next(), lambda item: {"yes": [STAND, CARRY] + [TALK] * (item["time"] >= 2000)})
    work = open_workspace(cast.annotators[0])

    work.press("j", "k")
    work.wait_until_stopped()
    assert work.position() == 2
    work.press("Enter")
    assert "Yes or no: talk to" in work.last_toast()
    work.press("j")
    work.wait_until_stopped()
    work.press("q")
    work.submit()

    early = {"yes": [STAND], "no": [CARRY]}
    late = [{"yes": [STAND, TALK], "no": [CARRY]}, {"yes": [STAND, CARRY, TALK], "no": []}]
    assert bodies("verify") == [early, early, *late]


def test_under_lean_a_verifier_adds_a_label_by_mouse(project, cast, film, open_workspace):
    use_preset(project, "lean")
    film(1)
    cast.annotators[0].do(STAND, CARRY)
    work = open_workspace(cast.annotators[1])

    work.page.get_by_role("listitem").filter(has_text="carry").get_by_role("button", name="Yes").click()
    work.page.get_by_role("listitem").filter(has_text="stand").get_by_role("button", name="No").click()
    work.page.get_by_role("button", name="4 more").click()
    work.page.get_by_role("button", name="swim").click()
    work.main_button.click()
    work.wait_until_saved()

    assert bodies("verify") == [{"yes": [SWIM, CARRY], "no": [STAND]}]


def test_labels_added_while_the_page_is_open_are_named_in_questions(project, cast, film, open_workspace):
    use_preset(project, "lean")
    film(1, [LEFT, RIGHT])
    task = cast.annotators[0].next()
    work = open_workspace(cast.annotators[1])
    add_labels(project, [NewLabel("juggle", "Person-object")])
    cast.annotators[0].send(task, {"yes": [STAND, project.labels.get(name="juggle").number]})

    work.propose(["sit"])

    expect(work.page.locator(".question .name")).to_have_text(["stand", "juggle"])


def test_a_reviewer_sees_the_votes_settles_the_box_and_sets_a_gold_question(cast, film, open_workspace):
    film(1)
    for person, pose in zip(cast.annotators, (SIT, STAND, STAND), strict=True):
        person.do(pose, TALK)
    finish(cast.annotators, TALK)
    work = open_workspace(cast.admin, "review/")

    expect(work.page.get_by_role("row", name="sit").get_by_role("cell")).to_have_text(list("✓··✕✕"))
    work.press("2", "*")
    work.submit()

    assert truth() == {0: [SIT, TALK]}
    assert Round.objects.get(kind=Round.Kind.GOLD).given == [SIT, TALK]


@pytest.mark.parametrize(("back", "lands"), [("/healthz?a=1", "/healthz?a=1"), ("//localhost:1/", "/p/lab/")])
def test_correcting_one_person_goes_back_only_within_the_site(
    alone, cast, film, open_workspace, live_server, back, lands
):
    box = film(1).boxes.get()
    alone.do(STAND, TALK)
    work = open_workspace(cast.admin, f"review/?box={box.pk}&back={back}")

    work.press("2", "Enter")

    work.page.wait_for_url(live_server.url + lands)
    assert truth() == {0: [SIT, TALK]}


def test_the_clip_follows_the_person_and_loops_the_keyframes_segment(alone, film, open_workspace):
    film(6, lambda time_ms: {0: (time_ms / 10000, 0.1, time_ms / 10000 + 0.3, 0.9)})
    work = open_workspace(alone)
    clip = work.page.locator("video")
    work.page.wait_for_function("(video) => !video.paused", arg=clip.element_handle())

    assert clip.evaluate(PAUSE_BETWEEN_FRAMES)
    work.press(*["ArrowRight"] * 3, *["."] * 5, "+", "m")

    # Read in one go, since the page reloads a clip that is slow to seek.
    state = work.page.wait_for_function(
        "(v) => !v.muted && v.currentTime > 3.45 && [v.currentTime, v.paused, v.playbackRate]",
        arg=clip.element_handle(),
    )
    assert state.json_value() == [pytest.approx(3.5, abs=0.01), True, 1.5]
    expect(work.page.locator(".large .box")).to_have_attribute("style", re.compile("left: 35"))
    clip.evaluate(NOTE_SEEKS)
    work.press("p")
    looped_to = work.page.wait_for_function("() => seeks.find((time) => 0 < time && time < 3)")
    assert looped_to.json_value() == pytest.approx(1.5, abs=0.01)


def test_definitions_and_example_clips_are_at_hand(project, alone, film, open_workspace):
    box = film(1).boxes.get()
    alone.do(WALK)
    film(2)
    project.labels.filter(number=WALK).update(definition="One foot is always on the ground.")
    project.labels.filter(number=SIT).update(retired=timezone.now())
    Example.objects.create(label=project.labels.get(number=WALK), box=box)
    work = open_workspace(alone)

    work.press("2")
    assert work.chosen() == []
    work.press("3", "i")

    expect(work.page.get_by_role("dialog")).to_contain_text("One foot is always on the ground.")
    work.page.wait_for_function("() => document.querySelector('dialog video').currentTime > 0")
