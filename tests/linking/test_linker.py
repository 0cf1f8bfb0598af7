import numpy as np
import pytest

from linking.frame_picker import FramePicker
from linking.linker import View, load_linker
from linking.matcher import match
from movies.decoding import frames
from tests.linking.stage import BLUE, GREEN, GREY, RED, cloth, draw, film
from tests.support.link_scores import measure
from tests.support.tracks import read_sequences
from tests.support.videos import make_video, read_number


@pytest.fixture(scope="module")
def linker():
    return load_linker()


def pairs(links):
    return {(link.before, link.after) for link in links}


def test_twins_who_swap_places_are_told_apart_by_the_frames_between(linker):
    twin = cloth(GREY)
    before, after, between = film(lambda t: draw([(twin, 200 + 60 * t, 100), (twin, 260 - 60 * t, 106)]))
    assert pairs(linker.link(before, after, between)) == {(0, 0), (1, 1)}
    assert pairs(linker.link(before, after, [between[0]] * 11)) != {(0, 0), (1, 1)}


def test_people_who_swap_places_unseen_are_told_apart_by_their_looks(linker):
    red, blue = cloth(RED), cloth(BLUE)
    before, after, between = film(lambda t: draw([(red, 200 + 60 * t, 100), (blue, 260 - 60 * t, 100)]))
    dark = [np.zeros_like(frame) for frame in between]
    assert pairs(linker.link(before, after, dark)) == {(0, 0), (1, 1)}


def test_a_newcomer_where_someone_just_left_starts_a_new_tracklet(linker):
    stays, leaves, arrives = cloth(GREEN), cloth(RED, seed=2), cloth(BLUE, seed=3)

    def scene(t):
        picture, boxes = draw([(stays, 200, 100), (leaves, 445 + 80 * t, 100), (arrives, 520 - 75 * t, 100)])
        return picture, boxes[boxes[:, 2] < 1]

    assert pairs(linker.link(*film(scene))) == {(0, 0)}


def test_a_row_of_twins_keep_their_order_while_the_camera_pans_by_their_spacing(linker):
    row = [(cloth(GREY), left, 100) for left in (150, 250, 350)]
    before, after, between = film(lambda t: draw(row, pan=round(100 * t)))
    assert pairs(linker.link(before, after, between)) == {(0, 0), (1, 1), (2, 2)}


def test_someone_who_falls_is_still_the_same_person(linker):
    upright = cloth(RED)
    before, after, between = film(
        lambda t: draw([(upright, 200, 100) if t < 0.5 else (np.rot90(upright), 190, 150)])
    )
    assert pairs(linker.link(before, after, between)) == {(0, 0)}


def test_a_longer_interval_allows_a_longer_walk(linker):
    red, blue = cloth(RED), cloth(BLUE)
    scene = film(lambda t: draw([(red, 50 + 80 * t, 60), (blue, 400 - 80 * t, 160)]), seconds=4)
    assert pairs(linker.link(*scene)) == {(0, 0), (1, 1)}


@pytest.mark.parametrize(
    "odd", [(0.5, 0.5, 0.5, 0.5), (1, 1, 1, 1), (-0.5, -0.5, 1.5, 1.5), (1.2, 0, 1.4, 1)]
)
def test_an_empty_or_outlying_box_does_not_disturb_the_others(linker, odd):
    before, after, between = film(lambda t: draw([(cloth(RED), 200 + 30 * t, 100)]))
    views = [View(view.still, [*view.boxes, odd]) for view in (before, after)]
    assert (0, 0) in pairs(linker.link(*views, between))


def test_nobody_is_linked_to_an_empty_keyframe(linker):
    before, after, between = film(lambda t: draw([(cloth(RED), 200, 100)] if t < 1 else []))
    assert linker.link(before, after, between) == linker.link(after, before, between) == []


def test_a_link_is_doubtful_when_it_is_weak_or_has_a_close_rival():
    log_odds = np.full((5, 5), -20.0)
    log_odds[0, 0], log_odds[1, 1] = 9, 0.5
    log_odds[2:4, 2:4] = [[9, 8.9], [8.9, 9]]
    scores = {link.before: link.score for link in match(log_odds)}
    assert scores.keys() == {0, 1, 2, 3}
    assert scores[0] > 0.99
    assert max(scores[1], scores[2], scores[3]) < 0.7


def test_the_frames_between_run_from_one_keyframe_to_the_next_at_any_frame_rate(tmp_path):
    picker = FramePicker(frames(make_video(tmp_path / "a.mp4", 3, fps=25, size=(800, 480))))
    spans = [picker.between(start, start + 1000) for start in (0, 1000)]
    numbers = [[read_number(np.dstack([grey] * 3)) for grey in span] for span in spans]
    assert numbers == [[start + step * 25 // 10 for step in range(11)] for start in (0, 25)]
    assert spans[0][0].shape == (384, 640)


def test_links_on_real_streets_reach_an_f1_of_96_percent(test_data):
    f1 = measure(read_sequences(test_data))["f1"]
    assert f1["all cues"]["pooled"] >= 0.96
    assert f1["IoU alone"]["pooled"] < 0.6
