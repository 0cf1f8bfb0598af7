"""Checking boxes and links, in a real browser against the real queue."""

import pytest
from playwright.sync_api import expect

from linking.tracklets import pair_at
from tests.support.scenes import LEFT, RIGHT, use_preset

MIDDLE = (0.42, 0.2, 0.58, 0.8)


def boxes_at(movie, second):
    return sorted(box.corners for box in movie.boxes.present().filter(time_ms=second * 1000))


def near(*boxes):
    return [pytest.approx(list(box), abs=0.004) for box in boxes]


def links_at(movie, second):
    """Each link as the left edges of its two boxes."""
    left = dict(movie.boxes.values_list("pk", "x1"))
    links = pair_at(movie, second * 1000).links()
    return sorted((left[earlier], left[later]) for later, (earlier, _) in links.items())


def point(work, x, y):
    still = work.page.get_by_alt_text("The keyframe").bounding_box()
    return still["x"] + x * still["width"], still["y"] + y * still["height"]


def drag(work, x1, y1, x2, y2):
    work.page.mouse.move(*point(work, x1, y1))
    work.page.mouse.down()
    work.page.mouse.move(*point(work, x2, y2), steps=3)
    work.page.mouse.up()


def test_boxes_are_drawn_moved_resized_and_deleted_by_mouse(cast, film, open_workspace):
    movie = film(1, [LEFT, RIGHT], "boxes")
    work = open_workspace(cast.annotators[0])

    drag(work, 0.58, 0.8, 0.42, 0.2)
    drag(work, 0.2, 0.5, 0.05, 0.55)
    drag(work, 0.3, 0.5, 0.25, 0.9)
    work.page.mouse.click(*point(work, 0.7, 0.5))
    work.page.keyboard.down("Shift")
    drag(work, 0.7, 0.3, 0.8, 0.6)
    work.page.keyboard.up("Shift")
    work.page.mouse.click(*point(work, 0.65, 0.8))
    work.page.get_by_role("button", name="Delete Del").click()
    work.submit()

    assert boxes_at(movie, 0) == near((0, 0.15, 0.25, 0.95), MIDDLE, (0.7, 0.3, 0.8, 0.6))


def test_a_box_drawn_while_zoomed_in_lands_where_it_was_drawn(cast, film, open_workspace):
    movie = film(1, [], "boxes")
    work = open_workspace(cast.annotators[0])
    spot, still = point(work, 0.8, 0.3), work.page.get_by_alt_text("The keyframe")

    work.page.mouse.move(*spot)
    for _ in range(5):
        width = still.evaluate("still => still.width")
        work.page.mouse.wheel(0, -120)
        # Turns that pile up on a busy machine arrive as one.
        work.page.wait_for_function("(width) => document.querySelector('img').width > width", arg=width)
    assert still.evaluate("still => still.width") > 4000
    assert point(work, 0.8, 0.3) == pytest.approx(spot, abs=6)
    drag(work, 0.79, 0.27, 0.81, 0.33)
    work.submit()

    assert boxes_at(movie, 0) == near((0.79, 0.27, 0.81, 0.33))


def test_boxes_are_edited_by_keyboard_and_copied_on_but_only_accepted_ones_are_sent(
    project, cast, film, open_workspace
):
    use_preset(project, "paper")
    movie = film(4, [LEFT, RIGHT], "boxes")
    work = open_workspace(cast.annotators[0])
    work.page.route("**/tasks/follow", lambda route: route.abort())

    work.press("b", "Shift+Delete", "n", "ArrowRight", "Shift+ArrowDown", "Enter")
    work.page.get_by_role("button", name="Take the dashed box").wait_for()
    work.press("j", "Shift+C", "Enter", "Enter", "Shift+Enter")
    work.wait_until_saved()

    (drawn, _) = boxes_at(movie, 0)
    assert drawn[0] > 0.44 and drawn[3] > 0.68
    assert [boxes_at(movie, second) for second in (1, 2, 3)] == [near(drawn, RIGHT)] * 2 + [near(LEFT, RIGHT)]
    assert list(movie.keyframes.order_by("time_ms").values_list("checked", flat=True)) == [True] * 3 + [False]


def test_the_doubtful_link_comes_first_and_one_key_splits_it(cast, film, open_workspace):
    movie = film(4, [LEFT, RIGHT], "links")
    movie.boxes.filter(time_ms=2000, x1=RIGHT[0]).update(link_score=0.55)
    work = open_workspace(cast.annotators[0])

    expect(work.page.locator(".joint[aria-current=true]")).to_have_accessible_name("Doubtful link at 0:01")
    work.press("k")
    work.accept_all()

    assert links_at(movie, 2) == [(0.1, 0.1)]
    assert links_at(movie, 1) == links_at(movie, 3) == [(0.1, 0.1), (0.6, 0.6)]


def test_a_missed_link_is_suggested_and_one_key_merges_it(cast, film, open_workspace):
    movie = film(4, lambda time_ms: {0: LEFT, 1 + (time_ms >= 2000): RIGHT}, "links")
    work = open_workspace(cast.annotators[0])

    expect(work.page.locator(".joint[aria-current=true]")).to_have_accessible_name("Doubtful end at 0:01")
    work.press("j")
    expect(work.page.get_by_role("heading", name="Tracklet")).to_contain_text("of 2")
    work.accept_all()

    assert links_at(movie, 2) == [(0.1, 0.1), (0.6, 0.6)]
    assert len(set(movie.boxes.values_list("person", flat=True))) == 2


def test_people_at_opposite_edges_are_not_offered_for_merging(cast, film, open_workspace):
    movie = film(2, lambda time: {1: (0.9, 0.4, 1, 0.7)} if time else {0: (0, 0.4, 0.1, 0.7)}, "links")
    work = open_workspace(cast.annotators[0])

    expect(work.page.get_by_role("button", name="join")).to_have_count(0)
    work.press("j")
    work.accept_all()

    assert links_at(movie, 1) == []


def test_two_people_whose_links_were_swapped_are_put_right(cast, film, open_workspace):
    movie = film(2, lambda time_ms: dict(enumerate([RIGHT, LEFT] if time_ms else [LEFT, RIGHT])), "links")
    work = open_workspace(cast.annotators[0])

    work.press("z")
    work.page.get_by_role("button", name="Box 1").click()
    work.press("Enter", "1")
    work.accept_all()

    assert links_at(movie, 1) == [(0.1, 0.1), (0.6, 0.6)]
