"""Checking boxes on sheets of stills, and following a drawn one, in a real browser."""

import pytest
from playwright.sync_api import expect

from core.boxes import paired_iou
from tests.frontend.test_timeline_editing import Editor
from tests.frontend.test_workspace_people import boxes_at, drag, point
from tests.linking.stage import RED, cloth, draw
from tests.support.box_keystrokes import PLAIN, box_screens
from tests.support.candidates import give_candidates
from tests.support.scenes import cut_movie, use_preset
from tests.support.videos import make_video

SMALL, TINY = [0.4, 0.4, 0.45, 0.55, 0.99], [0.8, 0.1, 0.81, 0.14, 0.99]
# Enter is pressed in the same instant as the sheet appears.
REOPEN_AND_ENTER = """() => ["v", "v", "Enter"].forEach((key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""


# Timers fire in order, so by then the page would have accepted the sheet if it meant to.
OUTWAIT_THE_PAGE = "new Promise((resolve) => setTimeout(resolve, 800))"


def accepted(work):
    return work.page.locator(".keyframe.seen").evaluate_all("all => all.map(one => +one.dataset.argument)")


@pytest.mark.parametrize(("preset", "seconds", "keys"), [("standard", 14, 7), ("paper", 3, 3)])
def test_the_counted_keys_accept_sheets_and_stop_at_doubts(
    project, cast, tmp_path, open_workspace, accessibility_faults, preset, seconds, keys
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
    me = cast.annotators[0]
    screens, work, done, reasons = box_screens(me.next()), open_workspace(me), [], []
    work.page.locator("#coaching").evaluate("banner => banner.remove()")  # only a first task has it

    for screen in screens:
        work.wait_until_ready()
        assert accepted(work) == sorted(done)
        if screen.width:
            stills = work.page.locator(".still img").all()
            assert stills[-1].bounding_box()["width"] == pytest.approx(screen.width, rel=0.02)
            close_ups = work.page.locator(".close-ups .box").all()
            assert len(close_ups) == len(screen.enlarged)
            assert all(box.bounding_box()["height"] >= PLAIN for box in close_ups)
            assert not (close_ups and accessibility_faults(work.page))
            work.page.evaluate(REOPEN_AND_ENTER)
            assert accepted(work) == sorted(done)
            work.wait_until_ready()
        else:
            assert [work.position()] == screen.accepts
            reasons.append(work.page.locator(".why").inner_text())
        work.press("Enter")
        done += screen.accepts
    work.wait_until_saved()

    assert movie.keyframes.filter(checked=True).count() == seconds
    assert len(screens) == keys
    assert preset == "paper" or ["filled in" in reasons[0], "unsure" in reasons[1]] == [True, True]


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


def test_an_empty_stretch_takes_one_key_until_something_moves(project, cast, tmp_path, open_workspace):
    def street(number):
        clock = cloth((250 * (number % 2),) * 3, (8, 8))
        return draw([(clock, 10, 10), *[(cloth(RED, (8, 20)), 300, 200)] * (number == 63)])[0]

    video = make_video(tmp_path / "empty.mp4", 66, fps=1, size=(480, 270), draw=street)
    movie = give_candidates(cut_movie(project, video), [[]] * 66)
    work = open_workspace(cast.annotators[0])

    expect(work.page.locator(".still")).to_have_count(30)
    work.submit()
    expect(work.page.locator(".still")).to_have_count(6)
    work.wait_until_ready()
    work.page.evaluate(OUTWAIT_THE_PAGE)
    work.wait_until_saved()

    expect(work.page.locator(".prompt")).to_contain_text("Is nobody in view")
    assert movie.keyframes.filter(checked=True).count() == 60
