import io
from fractions import Fraction

import numpy as np
import pytest

from movies.decoding import frames, frames_at
from movies.probing import probe
from tests.support.videos import make_video, numbered_picture, read_number

NTSC = Fraction(30000, 1001)


def numbers_at(source, times_ms):
    return [read_number(frame.rgb()) for frame in frames_at(source, times_ms)]


def first_picture(path):
    return next(frames(path)).rgb()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("late.mp4", {"start_s": 2, "sound": True}),
        ("open_gop.mp4", {"options": {"preset": "veryfast", "g": "40", "x264-params": "open-gop=1"}}),
        ("fragments.mp4", {"container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.ts", {"start_s": 95_440}),  # its 33-bit clock wraps
        ("a.mpg", {"codec": "mpeg2video", "options": {"bf": "2"}}),
        ("h264.avi", {}),
        ("mpeg4.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("a.h264", {}),
    ],
)
def test_the_frame_on_screen_is_found_in_any_order(tmp_path, name, settings):
    path = make_video(tmp_path / name, 8, NTSC, **settings)
    times_ms = [7000, 0, 33, 34, 1000, 1001, 8000, 5005, 5004, 2670, 1334]
    assert numbers_at(path, times_ms) == [int(time_ms * NTSC / 1000) for time_ms in times_ms]


def test_a_variable_rate_goes_by_presentation_time(tmp_path):
    path = make_video(tmp_path / "a.mkv", 0, times_ms=[500, 510, 1499, 1501, 60_000, 60_500])
    assert numbers_at(path, [0, 10, 1000, 1001, 59_499, 59_500]) == [0, 1, 2, 3, 3, 4]


def test_frames_that_an_edit_list_hides_are_not_shown(tmp_path):
    path = make_video(tmp_path / "a.mp4", 4, start_s=-0.7)
    assert numbers_at(path, [0, 3000, 1000]) == [7, 37, 17]


def test_joined_recordings_play_on(tmp_path):
    first = make_video(tmp_path / "a.ts", 3)
    second = make_video(
        tmp_path / "b.ts", 4, size=(320, 192), draw=lambda n: numbered_picture(30 + n, (320, 192))
    )
    joined = io.BytesIO(first.read_bytes() + second.read_bytes())
    assert numbers_at(joined, [6500, 2900, 3000]) == [65, 29, 30]
    assert {frame.rgb().shape for frame in frames(joined)} == {(96, 160, 3)}


def test_a_stretch_starts_with_the_frame_already_on_screen(tmp_path):
    path = make_video(tmp_path / "a.mp4", 5)
    shown = list(frames(path, 3050, 3300, short_side=48))
    assert [(frame.time_ms, frame.end_ms) for frame in shown] == [(3000, 3100), (3100, 3200), (3200, 3300)]
    assert shown[0].rgb().shape == (48, 80, 3)
    assert list(frames(path, 5000)) == []


def test_times_outside_the_video_get_its_first_and_last_frames(tmp_path):
    assert numbers_at(make_video(tmp_path / "a.mp4", 1), [-500, 1000, 90_000]) == [0, 9, 9]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_pictures_are_upright(tmp_path, quarter_turns, mirrored):
    upright = numbered_picture(5)
    path = make_video(
        tmp_path / "a.mp4",
        0.2,
        size=(96, 160) if quarter_turns % 2 else (160, 96),
        draw=lambda _: np.rot90(upright[:, ::-1] if mirrored else upright, -quarter_turns),
        prepare=lambda stream: stream.set_display_rotation(90 * quarter_turns, hflip=mirrored),
    )
    assert (probe(path).width, probe(path).height) == (160, 96)
    assert np.abs(first_picture(path).astype(int) - upright).mean() < 4


def test_pixels_are_made_square_before_turning(tmp_path):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    assert first_picture(make_video(tmp_path / "a.mp4", 0.2, prepare=anamorphic)).shape == (240, 96, 3)


def test_interlaced_frames_show_their_first_field_without_combing(tmp_path):
    def woven(number):
        picture = np.zeros((96, 160, 3), np.uint8)
        for field in (0, 1):
            left = 10 * (2 * number + field)
            picture[1 - field :: 2, left : left + 10] = 255
        return picture

    options = {"x264-params": "bff=1", "crf": "10"}
    shown = list(frames(make_video(tmp_path / "a.ts", 0.6, draw=woven, options=options)))
    assert [frame.end_ms for frame in shown] == [100, 200, 300, 400, 500, 600]
    middle = shown[2].rgb()[8:-8]
    assert middle[:, 42:48].min() > 200
    assert middle[:, 52:58].max() < 50


@pytest.mark.parametrize(
    ("transfer", "grey", "white"), [("arib-std-b67", 0.38, 0.75), ("smpte2084", 0.38, 0.58)]
)
def test_hdr_is_tone_mapped(tmp_path, transfer, grey, white):
    """The signal levels are BT.2408's for a grey card and for white paper."""
    levels = np.repeat(np.array([0, grey, white, 1]) * 255, 40).round().astype(np.uint8)
    path = make_video(
        tmp_path / "a.mp4",
        0.2,
        draw=lambda _: np.broadcast_to(levels[None, :, None], (96, 160, 3)),
        pix_fmt="yuv420p10le",
        options={"x264-params": f"transfer={transfer}"},
    )
    assert first_picture(path)[48, 20::40, 1].tolist() == pytest.approx([0, 101, 225, 250], abs=6)
