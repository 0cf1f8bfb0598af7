"""What TrackEval demands of ground truth."""

import pytest

from detection.models import Box
from movies.files import source_name
from movies.models import Movie
from movies.storage.files import media
from pipeline.ingest.intake import add_movie
from releases.freeze import freeze_now
from tests.releases.helpers import exported, lines, tercet
from tests.releases.imports import LEFT, imported, refusal, written
from tests.support.scenes import with_blank_video
from tests.support.videos import make_video


def test_every_box_is_a_pedestrian_in_a_listed_sequence(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(name="काम")

    files = exported(tmp_path, "--format", "mot")

    assert lines(files["val/seqmaps/MOT17-val.txt"]) == ["name", "काम"]
    assert {tuple(row.split(",")[6:]) for row in lines(files["val/काम/gt/gt.txt"])} == {("1", "1", "1")}


def test_a_frame_that_two_keyframes_show_has_each_person_once(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(fps=0.5)
    with_blank_video(Movie.objects.get(name="yard"))
    Box.objects.filter(movie__name="yard", time_ms=1000).update(x1=0.2)

    rows = lines(exported(tmp_path, "--format", "mot")["val/yard/gt/gt.txt"])

    assert [row.split(",")[:3] for row in rows] == [["1", "0", "64.00"]]


def test_frames_are_the_videos_own_at_a_variable_rate(project, tmp_path):
    times_ms = [0, 100, 200, 300, 400, 1000, 1900, 2500, 3000, 3100]
    add_movie(project, make_video(tmp_path / "hall.mkv", 0, times_ms=times_ms))
    imported(written(tmp_path, "a.csv", [f"hall,{second},{LEFT},12,0" for second in range(3)]))

    files = exported(tmp_path / "out", "--format", "mot")

    assert [row.split(",")[0] for row in lines(files["train/hall/gt/gt.txt"])] == ["1", "6", "7"]
    assert b"seqLength=10\n" in files["train/hall/seqinfo.ini"]


@pytest.mark.parametrize("name", ["mot", "cvat"])
def test_frames_are_never_guessed_once_the_video_is_gone(project, tmp_path, name):
    video = make_video(tmp_path / "hall.mkv", 0, times_ms=[0, 100, 200, 1000, 1900, 2500])
    movie = add_movie(project, video)
    imported(written(tmp_path, "a.csv", [f"hall,{second},{LEFT},12,0" for second in range(3)]))
    freeze_now(project, "v1")
    options, out = ("--format", name, "--release", "v1"), tmp_path / "out"
    before = exported(tmp_path / "before", *options)

    media.delete(source_name(movie.pk))
    assert "Add hall.mkv to lab again" in tercet("export", out, *options, fails=True).stderr
    assert "Add hall.mkv to lab again" in refusal(tmp_path / "before")
    assert not out.exists()
    add_movie(project, video)
    assert exported(out, *options) == before

    movie.delete()
    assert "no longer has" in tercet("export", tmp_path / "after", *options, fails=True).stderr
