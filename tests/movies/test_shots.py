import cv2
import numpy as np
import pytest

from movies.cutting import CutPlan, cut, stills
from movies.video import shots
from tests.support.videos import make_video

FPS = 20


def scene(seed, left=0):
    """Scenes share their colours and their grain, so histograms cannot tell them apart."""
    grain = np.random.default_rng(seed).integers(60, 190, (12, 200, 1), np.uint8).repeat(3, axis=2)
    return cv2.resize(grain, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)[:, left : left + 160].copy()


def walker(left):
    picture = scene(0)
    picture[10:90, left : left + 40] = scene(1)[10:90, :40] // 2
    return picture


FOOTAGE = {
    "cut": (lambda n: scene(n >= 30, n), [2000]),
    "cut on the keyframe": (lambda n: scene(n >= 20), [1000]),
    "cut just after it": (lambda n: scene(n >= 21), [2000]),
    "cut between pans": (lambda n: scene(n >= 30, 2 * n), [2000]),
    "cut between plain colours": (
        lambda n: np.full((96, 160, 3), np.roll([200, 0, 0], n >= 30), np.uint8),
        [2000],
    ),
    "jump cut": (lambda n: walker(n // 2 + 80 * (n >= 30)), [2000]),
    "fast pan": (lambda n: scene(0, 20 * n), []),
    "sudden pan": (lambda n: scene(0, 16 * min(max(n - 25, 0), 6)), []),
    "knocked camera": (lambda n: scene(0, 13 * (n >= 30)), []),
    "fast walker": (lambda n: walker(abs(12 * n % 240 - 120)), []),
    "flash": (lambda n: cv2.add(scene(0, n), (255 * (n in (19, 20, 21)),) * 3), []),
    "lights dimmed": (lambda n: scene(0) // (1 + (n >= 30)), []),
}


@pytest.mark.parametrize("name", FOOTAGE)
def test_only_cuts_mark_the_next_keyframe(tmp_path, name):
    draw, expected = FOOTAGE[name]
    path = make_video(tmp_path / "a.mp4", 2.5, FPS, draw=draw)
    assert [still.time_ms for still in stills(path, CutPlan()) if still.shot_cut] == expected


@pytest.mark.parametrize("fps", [1, 2])
def test_slow_footage_has_its_cut_found_and_few_frames_examined_closely(tmp_path, monkeypatch, fps):
    steadied, examined = shots._steadied, []
    monkeypatch.setattr(shots, "_steadied", lambda *pair: examined.append(pair) or steadied(*pair))
    path = make_video(
        tmp_path / "a.mp4", 10, fps, draw=lambda n: walker(8 * n) if n < 6 * fps else scene(2, 2 * n)
    )
    assert [still.time_ms for still in stills(path, CutPlan()) if still.shot_cut] == [6000]
    assert len(examined) == 1


def test_a_resumed_pass_sees_a_cut_that_fell_in_the_part_before(tmp_path):
    path = make_video(tmp_path / "a.mp4", 16, 5, draw=lambda n: scene(n >= 42))
    [part] = cut(path, CutPlan(interval_ms=4000), first_part=1)
    assert [(still.time_ms, still.shot_cut) for still in part.stills] == [(12_000, True)]


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
@pytest.mark.parametrize(("restart_s", "expected"), [(0, [12_000]), (60, [12_000]), (9, [])])
def test_a_jump_of_the_clock_is_a_cut_though_nothing_else_changes(tmp_path, name, restart_s, expected):
    """The clock starts at 1 s, since a muxer moves a recording whose first frame would be stored before 0."""
    path, plan, recordings = tmp_path / name, CutPlan(interval_ms=4000), []
    for seconds, start_s in (9, 1), (8, 1 + restart_s):
        recordings.append(make_video(path, seconds, draw=lambda _: scene(0), start_s=start_s).read_bytes())
    path.write_bytes(b"".join(recordings))

    assert [still.time_ms for still in stills(path, plan) if still.shot_cut] == expected
    [resumed] = cut(path, plan, first_part=1)
    assert [still.time_ms for still in resumed.stills if still.shot_cut] == expected


def test_a_crowd_close_to_the_camera_is_one_shot(test_data):
    assert not any(still.shot_cut for still in stills(test_data / "tracks/MOT16-09/MOT16-09.mp4", CutPlan()))
