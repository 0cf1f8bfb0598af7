"""Frame numbers and pixels are those of the video itself."""

from fractions import Fraction

import pytest

from movies.decoding import frames
from movies.video.frame_times import frames_of
from tests.formats import samples
from tests.releases.imports import imported, table, written
from tests.support.scenes import cut_movie
from tests.support.videos import make_video

UNEVEN = [*range(0, 2000, 100), *range(2000, 6000, 500)]  # frame 22 is at 3 s
HEADER = "video_id,frame,label,x1,y1,x2,y2"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((f"a.{suffix}", {"times_ms": UNEVEN}) for suffix in ("mp4", "mkv", "ts")),
        *((f"a.{suffix}", {"fps": Fraction(30000, 1001)}) for suffix in ("mp4", "avi", "h264")),
        ("a.mkv", {"start_s": 2}),
        ("a.mpg", {"fps": 25, "codec": "mpeg2video", "options": {"bf": "2"}}),
    ],
)
def test_the_listed_times_are_the_decoders(tmp_path, name, settings):
    video = make_video(tmp_path / name, 3, **settings)
    assert frames_of(video).times_ms.tolist() == [frame.time_ms for frame in frames(video)]
    assert frames_of(video).end_ms == max(frame.end_ms for frame in frames(video))


def test_the_last_frame_makes_no_keyframe_past_the_end_of_a_movie_that_dropped_frames(project, tmp_path):
    movie = cut_movie(project, make_video(tmp_path / "hall.mp4", 0, times_ms=[0, 500, 600, 700, 800, 900]))
    rows = [f"hall,{frame},walk,16,0,80,96" for frame in range(1, 7)]

    imported(written(tmp_path, "a.csv", [HEADER, *rows]))

    assert (movie.cut_to_ms, list(movie.boxes.values_list("time_ms", flat=True))) == (1000, [0])


def test_a_frame_is_found_at_a_variable_rate_and_on_the_movies_own_interval(project, tmp_path):
    cut_movie(project, make_video(tmp_path / "hall.mp4", 6, times_ms=UNEVEN))
    project.interval_ms = 500
    project.save()
    rows = [f"hall,{frame},walk,16,0,80,96" for frame in (6, 11, 23, 24)]

    imported(written(tmp_path, "a.csv", [HEADER, *rows]))

    assert table(tmp_path) == [f"hall,000{second},0.100,0.000,0.500,1.000,14,0" for second in (1, 3)]


@pytest.mark.parametrize(
    ("aspect", "name", "content", "box"),
    [
        (2, "a.csv", f"{HEADER}\nhall,1,stand,20,10,100,50", "0.100,0.100,0.500,0.500"),
        (2, "a.json", samples.via(("hall_000001.jpg", {"1": "0"})), "0.100,0.100,0.500,0.500"),
        # On what a browser shows, or on Tercet's own stills, pixels are square.
        (2, "a.json", samples.via((0, {"1": "0"})), "0.050,0.100,0.250,0.500"),
        (0.5, "a.json", samples.via((0, {"1": "0"})), "0.100,0.050,0.500,0.250"),
        (0.5, "hall.json", samples.via(("0000.jpg", {"1": "0"})), "0.200,0.100,1.000,0.500"),
    ],
    ids=["table", "stills", "wide video", "narrow video", "own stills"],
)
def test_pixels_that_are_not_square_are_counted_as_the_tool_saw_them(
    project, tmp_path, aspect, name, content, box
):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)

    cut_movie(project, make_video(tmp_path / "hall.mp4", 1, size=(200, 100), prepare=prepare))

    imported(written(tmp_path, name, content))

    assert table(tmp_path) == [f"hall,0000,{box},12,0"]
