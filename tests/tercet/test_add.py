import json
import shutil

import pytest

from jobs.models import Job
from movies.models import Movie
from tests.support.scenes import drain
from tests.support.videos import make_video


@pytest.fixture
def footage(tmp_path):
    folder = tmp_path / "footage"
    (folder / "day two").mkdir(parents=True)
    make_video(folder / "short.mp4", 1)
    make_video(folder / "Cafe\u0301, long.MP4", 5)
    make_video(folder / "day two" / "upright.mkv", 2, size=(96, 160))
    (folder / "notes.txt").write_text("not a video")
    (folder / "._short.mp4").write_text("left by macOS")
    return folder


def placements():
    return {movie.name: (movie.split, movie.group, movie.window) for movie in Movie.objects.all()}


def test_a_folder_goes_into_the_default_project_and_status_counts_it(tercet, footage):
    assert tercet("add", footage).exit_code == 0
    drain("media")

    status = json.loads(tercet("status", "--json").stdout)

    assert set(placements()) == {"short", "Café_long", "upright"}
    assert status["projects"][0] == {
        "slug": "default",
        "movies": 3,
        "keyframes": 8,
        "boxes": 0,
        "links": 0,
        "labels": 0,
    }
    assert status["jobs"] == {"queued": 3, "running": 0, "failed": 0}


def test_a_file_added_twice_is_noticed_under_any_name_and_a_namesake_is_not(tercet, footage, tmp_path):
    tercet("add", footage / "short.mp4")

    again = tercet("add", shutil.copy(footage / "short.mp4", tmp_path / "copy.mp4"))
    tercet("add", make_video(tmp_path / "short.mp4", 2))

    assert (again.exit_code, again.stderr) == (0, "copy.mp4 is already in Default, as short.\n")
    assert set(placements()) == {"short", "short-2"}


def test_one_bad_file_is_named_and_nothing_is_added(tercet, footage):
    result = tercet("add", footage, footage / "notes.txt")

    assert result.exit_code == 1
    assert "notes.txt: " in result.stderr
    assert not Movie.objects.exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--project", "nowhere"], "no project called “nowhere”"),
        (["--window", "15:00-30:00"], "too early for the window"),
        (["--window", "later"], "later"),
    ],
)
def test_bad_options_are_explained(tercet, footage, options, cause):
    result = tercet("add", footage, *options)

    assert (result.exit_code, cause in result.stderr, Movie.objects.count()) == (1, True, 0)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--min-seconds", 2], {"Café_long", "upright"}),
        (["--max-seconds", 1.5], {"short"}),
        (["--orientation", "portrait"], {"upright"}),
        (["--min-side", 100], set()),
    ],
)
def test_a_folder_can_be_filtered(tercet, footage, options, kept):
    result = tercet("add", footage, *options)

    assert set(placements()) == kept
    assert result.stderr.count("Left out") == 3 - len(kept)


def test_a_list_gives_splits_groups_and_windows(tercet, footage, tmp_path):
    listing = tmp_path / "movies.csv"
    listing.write_bytes(
        "\ufeffFile;Split;Group;Window\r\nshort;;ward 1;\r\n\r\n"
        "Café, long.MP4;Validation;ward 1;0:00-0:04\r\n".encode()
    )

    assert tercet("add", footage, "--list", listing).exit_code == 0
    drain("media")

    assert placements() == {"short": ("val", "ward 1", None), "Café_long": ("val", "ward 1", (0, 4000))}
    assert [keyframe.time_ms for keyframe in Movie.objects.get(name="Café_long").keyframes.all()] == [2000]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "lists no videos"),
        ("missing.mp4,train,", "line 2: none of the videos"),
        ("short.mp4,holdout,", "line 2: the split “holdout”"),
        ("short.mp4,train,a\nupright.mkv,test,a", "two splits"),
    ],
)
def test_a_bad_list_adds_nothing(tercet, footage, tmp_path, rows, cause):
    listing = tmp_path / "movies.csv"
    listing.write_text(f"file,split,group\n{rows}\n")

    assert cause in tercet("add", footage, "--list", listing).stderr
    assert not Movie.objects.exists()


def test_a_video_cut_short_is_refused_or_fails_with_its_cause(tercet, tmp_path):
    whole = make_video(tmp_path / "whole.mkv", 30).read_bytes()
    (tmp_path / "half.mkv").write_bytes(whole[: len(whole) // 2])

    added = tercet("add", tmp_path / "half.mkv")
    drain("media")

    assert "cut short" in added.stderr + tercet("status").stdout
    assert not Job.objects.filter(kind="cut_movie", state="done").exists()
