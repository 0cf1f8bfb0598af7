"""Whatever was done in the workspace can be taken back."""

import pytest
from playwright.sync_api import expect

from annotation.models import Lease, Round
from detection.models import Box
from movies.models import Keyframe
from tests.support.harness import wait_until
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, truth, use_preset

# As in Safari: a video plays with sound only once it has been started during a key press.
SOUND_FOR_EACH_VIDEO = """
    let pressing = false;
    addEventListener("keydown", () => { pressing = true; setTimeout(() => (pressing = false)); }, true);
    const { play } = HTMLMediaElement.prototype;
    HTMLMediaElement.prototype.play = function () {
        this.granted ||= pressing;
        if (this.muted || this.granted) return play.call(this);
        return Promise.reject(new DOMException("", "NotAllowedError"));
    };"""


@pytest.fixture
def me(project, cast):
    use_preset(project, "solo")
    return cast.annotators[0]


def reopen(work):
    work.press("Shift+U")
    expect(work.page.get_by_role("heading", level=1)).to_contain_text("correcting")
    work.wait_for_stills()


def test_a_blocked_flag_is_cleared_by_correcting_the_answer(me, film, open_workspace):
    film(2)
    work = open_workspace(me)
    work.press("1", "ArrowRight", "x")
    work.submit()

    reopen(work)
    work.press("x")
    work.submit()

    assert truth() == {0: [STAND], 1: [STAND]}
    assert set(Keyframe.objects.values_list("status", flat=True)) == {"open"}


def test_a_flag_is_taken_back_after_a_reload_though_its_still_is_gone(me, film, open_workspace):
    film(2)
    work = open_workspace(me)
    work.press("1", "ArrowRight", "x")
    work.submit()
    work.page.reload()
    work.wait_for("idle")

    reopen(work)
    work.press("x")
    work.submit()

    expect(work.page.locator("#place")).to_have_text("movie0, 0:01")
    work.propose(["sit"])
    assert truth() == {0: [STAND], 1: [SIT]}


@pytest.mark.parametrize("later", [False, True], ids=["by undo", "in a later visit"])
def test_a_gold_mark_is_cleared(project, me, cast, film, open_workspace, later):
    film(1)
    me.do(STAND)
    work = open_workspace(cast.admin, f"review/?box={Box.objects.get().pk}")
    url = work.page.url
    work.press("*", "Enter")
    work.page.wait_for_url("**/p/lab/")
    assert Round.objects.get(kind="gold").rank

    work.page.goto(url)
    work.wait_for_stills()
    if not later:
        reopen(work)
    work.press("*", "Enter")

    wait_until(lambda: Round.objects.get(kind="gold").rank is None, "the question to be withdrawn", 60)


def test_a_box_removed_by_a_reviewer_is_restored_with_its_labels(me, cast, film, open_workspace):
    film(2)
    me.do(SIT)
    work = open_workspace(cast.admin, f"review/?box={Box.objects.get(time_ms=0).pk}")
    url = work.page.url
    work.press("Shift+Delete", "ArrowRight", "Enter")
    work.page.wait_for_url("**/p/lab/")
    assert (truth(), Box.objects.present().count()) == ({}, 0)

    work.page.goto(url)
    expect(work.page.locator(".prompt")).to_contain_text("This box was removed")
    work.wait_for_stills()
    work.press("Shift+Delete", "ArrowRight", "Enter")

    work.page.wait_for_url("**/p/lab/")
    assert (truth(), Box.objects.present().count()) == ({0: [SIT], 1: [SIT]}, 2)


def test_skipped_work_is_offered_again_when_nothing_else_is_left(me, film, open_workspace):
    film(1)
    work = open_workspace(me)
    work.press("l")
    expect(work.page.locator(".message")).to_contain_text("Only work that you skipped is left")

    work.press("Enter")
    work.wait_for("propose")
    work.propose(["stand"])

    assert truth() == {0: [STAND]}


def test_undo_brings_back_a_skipped_task_with_its_edits_and_its_lease(me, cast, film, open_workspace):
    film(1)
    work = open_workspace(me)
    work.press("2", "l", "l")
    work.wait_for("idle")

    work.press("u")

    work.wait_for_stills()
    assert work.chosen() == ["sit"]
    wait_until(Lease.objects.filter(skipped=False).exists, "the lease", 60)
    assert cast.annotators[1].next() is None


def test_a_double_click_accepts_one_keyframe(project, me, film, open_workspace):
    use_preset(project, "paper")
    film(3, stage="boxes")
    work = open_workspace(me)

    work.main_button.dblclick()

    assert work.position() == 1


@pytest.mark.parametrize("reload", [False, True])
def test_undo_takes_back_an_accept_and_then_the_edit_before_it(me, film, open_workspace, reload):
    film(3, stage="boxes")
    work = open_workspace(me)
    work.press("n", "Enter")
    if reload:
        work.page.reload()
        work.wait_for_stills()

    work.press("u")
    assert work.position() == 0
    expect(work.page.get_by_role("button", name="Submit 1")).to_have_count(0)
    expect(work.page.locator(".tally")).to_have_text("2 boxes")
    work.press("u")
    expect(work.page.locator(".tally")).to_have_text("1 box")


def test_undo_takes_back_an_accepted_tracklet(me, film, open_workspace):
    film(2, [LEFT, RIGHT], stage="links")
    work = open_workspace(me)
    work.press("Enter")
    expect(work.page.locator(".strip.accepted")).to_have_count(1)

    work.press("u")

    expect(work.page.locator(".strip.accepted")).to_have_count(0)


def test_the_next_task_plays_with_sound_where_each_video_needs_a_key_press(me, film, open_workspace):
    film(2, [LEFT, RIGHT])
    work = open_workspace(me)
    work.page.add_init_script(SOUND_FOR_EACH_VIDEO)
    work.page.reload()
    work.wait_for_stills()
    work.wait_for_next_clip()

    work.press("m")
    work.propose(["stand"])

    work.wait_for_stills()
    video = "document.querySelector('video')"
    work.page.wait_for_function(f"() => {video}.granted && !{video}.muted && !{video}.paused")
