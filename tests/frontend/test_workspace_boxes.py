"""Checking boxes on sheets of stills, and following a drawn one, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from core.boxes import paired_iou
from tests.frontend.test_timeline_editing import Editor
from tests.frontend.test_workspace_people import boxes_at, drag, point
from tests.linking.stage import RED, cloth, draw
from tests.support.box_keystrokes import LATE, MOST_PASSED, PLAIN, box_screens
from tests.support.candidates import give_candidates
from tests.support.scenes import cut_movie, use_preset
from tests.support.videos import make_video

SMALL, TINY = [0.4, 0.4, 0.45, 0.55, 0.99], [0.8, 0.1, 0.81, 0.14, 0.99]
# Enter is pressed in the same instant as the sheet appears.
REOPEN_AND_ENTER = """() => ["v", "v", "Enter"].forEach((key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""

# The time that a sheet is given then runs out only when the test says so, and nobody is ever away.
STOP_THE_CLOCK = """() => {
    const [now, { animate }] = [Date.now(), Element.prototype];
    Date.now = () => now;
    Element.prototype.animate = function (...given) {
        const animation = animate.apply(this, given);
        animation.pause();
        return animation;
    };
}"""
TIMERS = "document.querySelector('.time-left').getAnimations()"
TURN_AND_ENTER = f"""() => new Promise((resolve) => {{
    const [timer] = {TIMERS};
    const enter = new KeyboardEvent("keydown", {{ key: "Enter", bubbles: true }});
    timer.addEventListener("finish", () => resolve(document.body.dispatchEvent(enter)));
    timer.finish();
}})"""
# Only a first task has the banner. The page finds its new room in the frame after.
REMOVE_BANNER = """async () => {
    document.querySelector("#coaching").remove();
    for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
}"""


def accepted(work):
    return work.page.locator(".keyframe.seen").evaluate_all("all => all.map(one => +one.dataset.argument)")


def goes_on_by_itself(work):
    work.wait_for_stills()
    work.wait_until_ready()
    return work.page.evaluate(f"{TIMERS}.length > 0")


def let_turn(work):
    assert goes_on_by_itself(work)
    work.page.evaluate(f"async () => {{ const [timer] = {TIMERS}; timer.finish(); await timer.finished }}")
    work.page.evaluate("new Promise(requestAnimationFrame)")


@pytest.fixture
def open_sheets(cast, open_workspace):
    def open_them():
        work = open_workspace(cast.annotators[0])
        work.page.evaluate(STOP_THE_CLOCK)
        work.page.evaluate(REMOVE_BANNER)
        return work

    return open_them


@pytest.mark.parametrize(("preset", "seconds", "keys"), [("standard", 14, 5), ("paper", 3, 3)])
def test_the_counted_keys_accept_sheets_and_stop_at_doubts(
    project, cast, tmp_path, open_sheets, accessibility_faults, preset, seconds, keys
):
    use_preset(project, preset)
    movie = cut_movie(project, make_video(tmp_path / "movie.mp4", seconds))
    odd = {
        2: [[*SMALL[:4], 0.6]],
        9: [SMALL, [0.1, 0.1, 0.2, 0.3, 0.7]],
        12: [SMALL, TINY],
        13: [SMALL, TINY],
    }
    give_candidates(movie, [odd.get(second, [SMALL]) for second in range(seconds)])
    screens, work = box_screens(cast.annotators[0].next()), open_sheets()
    shown, done, reasons = [], [], []

    for screen in screens:
        assert goes_on_by_itself(work) == screen.turns
        assert accepted(work) == sorted(done)
        if screen.width:
            stills = work.page.locator(".still img").all()
            assert stills[-1].bounding_box()["width"] == pytest.approx(screen.width, rel=0.02)
            close_ups = work.page.locator(".close-ups .box").all()
            assert len(close_ups) == len(screen.enlarged)
            assert all(box.bounding_box()["height"] >= PLAIN for box in close_ups)
            assert not (close_ups and accessibility_faults(work.page))
        else:
            assert [work.position()] == screen.shows
            reasons.append(work.page.locator(".why").inner_text())
        shown += screen.shows
        if screen.turns:
            assert work.page.evaluate(f"{TIMERS}[0].effect.getTiming().duration") == pytest.approx(
                1000 * (screen.seconds - LATE)
            )
            work.page.evaluate(TURN_AND_ENTER)
            continue
        if screen.width:
            work.page.evaluate(REOPEN_AND_ENTER)
            assert accepted(work) == sorted(done)
            work.wait_until_ready()
        work.press("Enter")
        done = [*shown]
    work.wait_until_saved()

    assert movie.keyframes.filter(checked=True).count() == seconds
    assert sum(not screen.turns for screen in screens) == keys
    assert preset == "paper" or ["filled in" in reasons[0], "unsure" in reasons[1]] == [True, True]


def test_sheets_stop_at_a_key_or_a_pause_and_are_shown_again_to_someone_who_was_away(
    project, tmp_path, open_sheets
):
    movie = give_candidates(cut_movie(project, make_video(tmp_path / "movie.mp4", 4)), [[TINY]] * 4)
    work = open_sheets()

    assert not goes_on_by_itself(work)
    work.press("Enter")
    let_turn(work)
    work.press("ArrowLeft")
    assert (goes_on_by_itself(work), work.position()) == (False, 1)
    work.press("Enter")
    let_turn(work)
    assert (goes_on_by_itself(work), accepted(work)) == (False, [0, 1])
    expect(work.page.locator(".prompt")).to_contain_text("also accepts the 1 still that went by")
    work.page.evaluate("() => { const later = Date.now() + 120000; Date.now = () => later }")
    work.press("Enter")
    assert (accepted(work), work.position()) == ([0, 1, 3], 2)
    work.press("u", "u", "u", "p", "Escape")
    work.wait_until_ready()
    work.press("Enter")

    assert (goes_on_by_itself(work), accepted(work)) == (False, [0])
    assert not movie.keyframes.filter(checked=True).exists()


@pytest.mark.parametrize(
    "interruption",
    [
        "dispatchEvent(new Event('blur'))",
        "document.dispatchEvent(new Event('visibilitychange'))",
        "document.body.appendChild(document.createElement('dialog')).showModal()",
    ],
    ids=["window", "tab", "dialog"],
)
def test_sheets_do_not_turn_behind_something_else(project, tmp_path, open_sheets, interruption):
    give_candidates(cut_movie(project, make_video(tmp_path / "movie.mp4", 3)), [[TINY]] * 3)
    work = open_sheets()
    work.wait_until_ready()
    work.press("Enter")
    assert goes_on_by_itself(work)

    work.page.evaluate(f"() => {{ {interruption}; {TIMERS}[0]?.finish() }}")
    work.page.evaluate("new Promise(requestAnimationFrame)")

    assert (goes_on_by_itself(work), work.position()) == (False, 1)


def test_only_so_many_stills_go_by_and_neither_undo_nor_a_reload_accepts_them(project, tmp_path, open_sheets):
    seconds = MOST_PASSED + 3
    give_candidates(cut_movie(project, make_video(tmp_path / "movie.mp4", seconds)), [[TINY]] * seconds)
    work = open_sheets()
    work.wait_until_ready()

    work.press("Enter")
    for _ in range(MOST_PASSED):
        let_turn(work)
    assert (goes_on_by_itself(work), work.position()) == (False, MOST_PASSED + 1)
    work.press("u", "Enter")
    assert (accepted(work), work.position()) == ([0], 1)
    let_turn(work)
    work.page.reload()

    assert not goes_on_by_itself(work)
    work.press("Enter")
    assert accepted(work) == [0, 2]


@pytest.fixture
def walk(project, tmp_path):
    """A movie of someone whom the proposer missed, and their true boxes."""

    def walking(seconds):
        return draw([(cloth(RED), 40 + 50 * seconds, 100)])

    video = make_video(tmp_path / "walk.mp4", 6, size=(480, 270), draw=lambda n: walking(n / 10)[0])
    return give_candidates(cut_movie(project, video), [[]] * 6), [walking(n)[1][0] for n in range(6)]


def test_the_timeline_moves_an_unselected_box_and_carries_it_along_with_its_person(
    walk, cast, page, live_server
):
    movie, true = walk
    editor = Editor(page, live_server, cast.admin, movie)
    x, y = (true[0][:2] + true[0][2:]) / 2

    editor.drag_in_picture(*(true[0] + [0.3, 0, 0.3, 0]))
    editor.press("Escape")
    editor.drag_in_picture(x + 0.3, y, x, y)
    editor.press("Shift+C")
    editor.saved()

    stored = [box for second in range(6) for box in boxes_at(movie, second)]
    assert paired_iou(stored, true) == pytest.approx([1] * 6, abs=0.2)


def test_a_drawn_box_is_followed_corrected_and_ended(walk, cast, open_workspace):
    movie, true = walk
    work = open_workspace(cast.annotators[0])
    followed, stills = work.page.locator(".still .followed"), work.page.locator(".still")

    stills.nth(1).click()
    drag(work, *true[1])
    work.page.reload()
    expect(followed).to_have_count(4)
    work.press("u", "v")
    expect(work.page.locator(".still .box")).to_have_count(0)
    stills.first.click()
    drag(work, *true[0])
    work.press("Enter")
    expect(followed).to_have_count(5)
    stills.nth(2).click()
    x, y = (true[2][:2] + true[2][2:]) / 2
    drag(work, x, y, x, y - 0.04)
    work.press("Enter")
    work.wait_until_ready()
    stills.nth(5).click()
    work.page.mouse.click(*point(work, *(true[5][:2] + true[5][2:]) / 2))
    work.press("Shift+Delete", "Enter")
    work.submit()

    wanted = [*true[:2], *(box - [0, 0.04, 0, 0.04] for box in true[2:5])]
    stored = [box for second in range(6) for box in boxes_at(movie, second)]
    assert paired_iou(stored, wanted) == pytest.approx([1] * 5, abs=0.15)


def test_the_stills_after_a_lost_box_are_not_accepted_before_it_is_looked_for(walk, cast, open_workspace):
    movie, true = walk
    movie.keyframes.filter(time_ms=3000).update(shot_cut=True)
    work = open_workspace(cast.annotators[0])

    work.page.locator(".still").first.click()
    drag(work, *true[0])
    work.press("v")
    expect(work.page.locator(".still.stop")).to_contain_text("lost")
    assert "Accept 3" in work.wait_until_ready()
    work.press("v", "Enter")

    expect(work.page.locator(".why")).to_contain_text("lost")
    assert (work.position(), accepted(work)) == (3, [0])


@pytest.fixture
def empty_street(project, tmp_path):
    """Keyframes on which the proposer found nobody. `things` gives what is drawn on each, by its number."""

    def film(seconds, things):
        path = tmp_path / "empty.mp4"
        video = make_video(path, seconds, fps=1, size=(480, 270), draw=lambda n: draw(things(n))[0])
        return give_candidates(cut_movie(project, video), [[]] * seconds)

    return film


def flickering(number, size):
    return cloth((250 * (number % 2),) * 3, size), 12, 12


def wait_for_run(work, start):
    expect(work.screen.locator(".tally")).to_contain_text(f"{start}–")


def test_an_empty_stretch_takes_one_key_until_something_moves(empty_street, open_sheets):
    stranger = cloth(RED, (8, 20)), 300, 200
    movie = empty_street(66, lambda number: [flickering(number, (8, 8)), *[stranger] * (number == 63)])
    work = open_sheets()

    expect(work.page.locator(".still")).to_have_count(30)
    assert work.page.locator(".still.enlarged").bounding_box()["width"] > 500
    work.submit()
    wait_for_run(work, "0:30")
    let_turn(work)
    wait_for_run(work, "1:00")

    assert not goes_on_by_itself(work)
    expect(work.page.locator(".still.enlarged")).to_contain_text("1:03")
    work.wait_until_saved()
    assert movie.keyframes.filter(checked=True).count() == 60


def test_where_a_curtain_could_hide_someone_empty_runs_go_on_only_while_enter_is_held(
    empty_street, open_sheets
):
    movie = empty_street(66, lambda number: [flickering(number, (40, 100))])
    work = open_sheets()
    work.wait_until_ready()

    work.page.keyboard.down("Enter")
    wait_for_run(work, "0:30")
    let_turn(work)
    wait_for_run(work, "1:00")
    assert goes_on_by_itself(work)
    work.page.keyboard.up("Enter")

    assert not goes_on_by_itself(work)
    expect(work.page.locator(".prompt")).to_contain_text("Hold Enter")
    work.wait_until_saved()
    assert movie.keyframes.filter(checked=True).count() == 60


def test_nothing_goes_on_by_itself_for_someone_who_asks_for_less_motion(empty_street, open_sheets):
    empty_street(32, lambda number: [])
    work = open_sheets()
    work.page.emulate_media(reduced_motion="reduce")

    work.submit()
    wait_for_run(work, "0:30")

    assert not goes_on_by_itself(work)


def test_a_change_too_slow_to_see_within_a_run_still_ends_an_empty_stretch(empty_street, open_sheets):
    def dawn(number):
        return [(np.full((80, 30, 3), 20 + 10 * (number // 30), np.uint8), 200, 100)]

    empty_street(62, dawn)
    work = open_sheets()

    work.submit()
    wait_for_run(work, "0:30")
    let_turn(work)
    wait_for_run(work, "1:00")

    assert not goes_on_by_itself(work)
