import os

import pytest
from click.testing import CliRunner

from core.errors import BadInput
from movies.probing import probe
from movies.video.sample import write_sample
from movies.windows import clock, parse_window
from tercet.cli import main
from tests.support.videos import make_video, read_number


def keyframes(video, folder, *options):
    return CliRunner().invoke(main, ["keyframes", str(video), str(folder), *options])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {f"000{second}.jpg": second * 10 for second in range(7)}),
        (["--window", "0:01-0:06"], {"0003.jpg": 30, "0004.jpg": 40}),
        (["--interval", "2.5"], {"0000.000.jpg": 0, "0002.500.jpg": 25, "0005.000.jpg": 50}),
    ],
)
def test_stills_are_named_by_second(tmp_path, options, expected):
    result = keyframes(make_video(tmp_path / "a.mp4", 7), tmp_path / "new" / "stills", *options)
    assert (result.exit_code, result.stdout) == (0, "")
    assert {path.name: read_number(path.read_bytes()) for path in tmp_path.glob("new/stills/*")} == expected


def test_a_file_whose_second_half_is_lost_leaves_nothing_behind(tmp_path):
    video = make_video(tmp_path / "a.mp4", 20, container_options={"movflags": "+faststart"})
    with video.open("r+b") as file:
        half = video.stat().st_size * 2 // 5
        file.seek(-half, os.SEEK_END)
        file.write(bytes(half))
    result = keyframes(video, tmp_path / "stills")
    assert result.exit_code == 1
    assert "damaged" in result.stderr
    assert list((tmp_path / "stills").iterdir()) == []


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("15:00-30:00", (900_000, 1_800_000)),
        ("90.5 – 1:02:03", (90_500, 3_723_000)),
        ("0-120:00", (0, 7_200_000)),
    ],
)
def test_windows_are_read_as_people_write_them(text, window):
    assert parse_window(text) == window
    assert parse_window(f"{clock(window[0])}-{clock(window[1])}") == window


@pytest.mark.parametrize("text", ["", "15:00", "30:00-15:00", "1:75-3:00", "-5-10", "a-b", "1-" + "9" * 5000])
def test_other_windows_are_refused(text):
    with pytest.raises(BadInput, match="window"):
        parse_window(text)


def test_the_sample_is_the_same_video_each_time(tmp_path):
    for name in ("a", "b"):
        write_sample(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert probe(tmp_path / "a").duration_ms == 6000
