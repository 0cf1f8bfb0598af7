"""What TrackEval demands of ground truth."""

from detection.models import Box
from movies.models import Movie
from tests.releases.helpers import exported, lines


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
