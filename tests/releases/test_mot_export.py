"""What TrackEval demands of ground truth."""

from detection.models import Box
from movies.models import Movie
from pipeline.ingest.intake import add_movie
from tests.releases.helpers import exported, lines, tercet
from tests.releases.imports import LEFT, imported, written
from tests.support.videos import make_video


def test_every_box_is_a_pedestrian_in_a_listed_sequence(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(name="काम")

    files = exported(tmp_path, "--format", "mot")

    assert lines(files["val/seqmaps/MOT17-val.txt"]) == ["name", "काम"]
    assert {tuple(row.split(",")[6:]) for row in lines(files["val/काम/gt/gt.txt"])} == {("1", "1", "1")}


def test_a_frame_that_two_keyframes_show_has_each_person_once(labelled, tmp_path):
    Movie.objects.filter(name="yard").update(fps=0.5)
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


def test_frames_that_could_not_be_counted_in_the_video_are_pointed_out(labelled, tmp_path):
    assert "counted at a steady rate" in tercet("export", tmp_path, "--format", "mot").stderr
