import contextlib
import io
import os
import random
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from core.errors import BadInput
from movies.cutting import CutPlan, cut, stills
from movies.decoding import frames, frames_at
from movies.probing import probe
from tests.support.videos import beep_times_ms, make_video, read_jpeg, read_number

NTSC = Fraction(30000, 1001)


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("cutting") / "a.mp4", 23.023, NTSC, sound=True)


@pytest.fixture(scope="module")
def parts(movie):
    return list(cut(movie, CutPlan()))


def times(parts):
    return [still.time_ms for part in parts for still in part.stills]


def picture_packets(part):
    with av.open(io.BytesIO(part.proxy)) as proxy:
        return [
            (packet.pts, packet.is_keyframe, bytes(packet)) for packet in proxy.demux(video=0) if packet.size
        ]


def test_each_whole_second_gets_the_frame_on_screen(parts):
    found = {still.time_ms: read_number(still.jpeg) for part in parts for still in part.stills}
    assert found == {second * 1000: int(second * NTSC) for second in range(24)}


def test_parts_are_contiguous_and_hold_their_own_stills(parts):
    spans = [(part.index, part.start_ms, part.end_ms) for part in parts]
    assert spans == [(0, 0, 10_000), (1, 10_000, 20_000), (2, 20_000, 23_023)]
    assert all(part.start_ms <= still.time_ms < part.end_ms for part in parts for still in part.stills)


def test_a_part_plays_alone_with_an_i_frame_where_each_segment_starts(parts):
    i_frames_ms = [time_ms for time_ms, is_keyframe, _ in picture_packets(parts[1]) if is_keyframe]
    on_screen = frames_at(io.BytesIO(parts[1].proxy), [0, *range(500, 10_000, 1000)])
    assert i_frames_ms == [frame.time_ms for frame in on_screen]
    assert beep_times_ms(parts[1].proxy) == pytest.approx(list(range(0, 10_000, 1000)), abs=3)


def test_resuming_gives_the_same_parts(movie, parts):
    resumed = list(cut(movie, CutPlan(), first_part=1))
    assert [(part.index, part.stills) for part in resumed] == [
        (part.index, part.stills) for part in parts[1:]
    ]
    assert [picture_packets(part) for part in resumed] == [picture_packets(part) for part in parts[1:]]
    assert beep_times_ms(resumed[0].proxy) == pytest.approx(beep_times_ms(parts[1].proxy), abs=1)
    assert list(cut(movie, CutPlan(), first_part=3)) == []


def test_stills_alone_are_the_same_stills(movie, parts):
    assert list(stills(movie, CutPlan())) == [still for part in parts for still in part.stills]


def test_avas_window_gives_avas_keyframes():
    assert CutPlan(window=(900_000, 1_800_000)).keyframes(0, 10**7) == list(range(902_000, 1_799_000, 1000))


def test_only_the_window_is_cut(movie):
    [part] = cut(movie, CutPlan(window=(12_000, 18_000)))
    assert (part.index, part.start_ms, part.end_ms) == (0, 12_000, 18_000)
    assert [read_number(still.jpeg) for still in part.stills] == [
        int(second * NTSC) for second in (14, 15, 16)
    ]
    assert read_number(next(frames(io.BytesIO(part.proxy))).rgb()) == int(12 * NTSC)


def test_a_window_that_outlasts_the_movie_keeps_whole_segments_only(movie):
    assert times(cut(movie, CutPlan(window=(12_500, 60_000)))) == list(range(14_000, 22_000, 1000))


@pytest.mark.parametrize("start_ms", [22_000, 900_000])
def test_a_window_beyond_the_end_is_refused(movie, start_ms):
    with pytest.raises(BadInput, match=r"ends at 0:23\.023"):
        next(cut(movie, CutPlan(window=(start_ms, 1_800_000))))


def test_a_window_too_short_for_a_segment_is_refused():
    with pytest.raises(BadInput, match="too short"):
        CutPlan(window=(1000, 3000))


def test_the_interval_and_extra_times_set_the_keyframes(tmp_path):
    plan = CutPlan(interval_ms=800, segment_ms=1000, extra_times_ms=(1250, 800, 99_000))
    [part] = cut(make_video(tmp_path / "a.mp4", 2), plan)
    assert {still.time_ms: read_number(still.jpeg) for still in part.stills} == {
        0: 0,
        800: 8,
        1250: 12,
        1600: 16,
    }
    assert [time_ms for time_ms, is_keyframe, _ in picture_packets(part) if is_keyframe] == [
        0,
        300,
        700,
        1100,
        1900,
    ]


@pytest.mark.parametrize(("seconds", "expected"), [(0.1, [0]), (0.5, [0]), (1, [0]), (1.1, [0, 1000])])
def test_short_clips_work(tmp_path, seconds, expected):
    assert times(cut(make_video(tmp_path / "a.mp4", seconds), CutPlan())) == expected


def test_a_frame_can_stay_on_screen_through_whole_parts(tmp_path):
    parts = list(cut(make_video(tmp_path / "a.mkv", 0, times_ms=[0, 1500, 25_000]), CutPlan()))
    assert [read_number(still.jpeg) for part in parts for still in part.stills] == [0, 0, *[1] * 23, 2]
    assert [(frame.time_ms, frame.end_ms) for frame in frames(io.BytesIO(parts[1].proxy))] == [(0, 10_000)]


@pytest.mark.parametrize(
    ("size", "still_shape", "proxy_shape"),
    [((161, 97), (97, 161), (98, 162)), ((3840, 2160), (1080, 1920), (480, 854))],
)
def test_sizes_are_capped_and_never_enlarged(tmp_path, size, still_shape, proxy_shape):
    [part] = cut(make_video(tmp_path / "a.mkv", 0.1, size=size, codec="mpeg4"), CutPlan())
    assert read_jpeg(part.stills[0].jpeg).shape[:2] == still_shape
    assert next(frames(io.BytesIO(part.proxy))).rgb().shape[:2] == proxy_shape


def test_a_file_cut_short_gives_its_good_parts_and_says_where(tmp_path):
    path = make_video(tmp_path / "a.mkv", 30)
    os.truncate(path, path.stat().st_size // 2)
    parts = []
    with pytest.raises(BadInput, match=r"cut short: it cannot be read past 0:1\d"):
        parts.extend(cut(path, CutPlan()))
    assert times(parts) == list(range(0, 10_000, 1000))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts"])
def test_random_damage_is_cut_or_refused_clearly(tmp_path, suffix):
    path = make_video(tmp_path / f"a{suffix}", 1, size=(64, 48), sound="mp3")
    whole, chance, survived = path.read_bytes(), random.Random(0), 0
    for _ in range(20):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        path.write_bytes(damaged)
        with contextlib.suppress(BadInput):
            probe(path)
            assert next(cut(path, CutPlan())).stills[0].time_ms == 0
            survived += 1
    assert survived


@pytest.mark.parametrize(
    ("name", "size", "keyframes"),
    [
        ("at-home.mp4", (640, 480), 7),
        ("camera_mjpeg.avi", (320, 240), 3),
        ("hevc10_hlg_rot90_editlist.mp4", (1080, 1920), 3),
        ("no_duration.webm", (1280, 720), 5),
        ("phone_rot90.mp4", (720, 1280), 2),
        ("rotate_and_reflect.mp4", (720, 1080), 2),
        ("sony_interlaced.mts", (1920, 1080), 1),
        ("start_1s_editlist.mp4", (1920, 1080), 9),
    ],
)
def test_the_stills_and_proxy_of_real_files_agree(test_data, name, size, keyframes):
    path = test_data / "videos" / name
    assert (probe(path).width, probe(path).height) == size
    [part] = cut(path, CutPlan())
    assert times([part]) == list(range(0, keyframes * 1000, 1000))
    for still, frame in zip(part.stills, frames_at(io.BytesIO(part.proxy), times([part])), strict=True):
        picture = read_jpeg(still.jpeg)
        assert picture.shape[1::-1] == size
        shrunk = cv2.resize(picture, frame.size, interpolation=cv2.INTER_AREA)
        assert np.abs(shrunk.astype(int) - frame.rgb()).mean() < 6
        assert not still.shot_cut
