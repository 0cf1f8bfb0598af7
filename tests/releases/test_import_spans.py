"""Tables of spans, from the command to the bouts that come out again."""

import csv

import pytest

from annotation.models import Round
from consensus.models import Truth
from detection.models import Individual
from movies.models import Movie
from projects.models import Project
from projects.new_project import create_project
from tests.formats.span_samples import boris_observation, boris_project
from tests.releases.helpers import exported, tercet
from tests.releases.imports import LEFT, RIGHT, imported, refusal, written
from tests.support.scenes import cut_movie, drain
from tests.support.videos import make_video

HEADER = "movie,start,end,label"
PAIR = ["movie,individual,start,end,label", "cage,Pup,0,2,sleep", "cage,Mother,1,4,groom", "cage,Pup,3,4,eat"]


@pytest.fixture(autouse=True)
def empty_site(project):
    project.labels.all().delete()
    project.delete()


def spans(folder, rows, *options, slug="lab"):
    return imported(written(folder, "spans.csv", rows), "--project", slug, *options)


def refused(folder, rows, *options, slug="lab"):
    return refusal(written(folder, "spans.csv", rows), "--project", slug, *options)


def bouts(folder, slug="lab"):
    path = folder / f"bouts-{len(list(folder.iterdir()))}.csv"
    tercet("export", path, "--format", "bouts", "--project", slug)
    rows = csv.DictReader(path.read_text().splitlines())
    return path, sorted((r["individual"], r["label"], float(r["start"]), float(r["end"])) for r in rows)


def labelled(slug="lab"):
    truth = Truth.objects.filter(label__project__slug=slug)
    return sorted(truth.values_list("box__person", "box__time_ms", "label__name"))


def keyframes():
    return sorted(Movie.objects.get().keyframes.values_list("time_ms", flat=True))


def test_a_table_makes_a_whole_scene_project_that_fits_it(tmp_path):
    rows = ["Video,Subject,Onset,Offset,Behaviour,dose,effort", "cage.mp4,Pup,0:01,0:03,sleep,5,1"]
    rows += ["cage.mp4,Pup,2,3,twitch,5,2", "cage.mp4,Mother,4.6,4.6,call,5,3"]
    spans(tmp_path, rows)

    project, movie = Project.objects.get(slug="lab"), Movie.objects.get()
    assert (project.whole_scene, project.individuals) == (True, ["Mother", "Pup"])
    assert list(project.groups.values_list("limit", "required")) == [(2, False)]
    assert (movie.name, movie.interval_ms, movie.columns) == ("cage", 1000, {"dose": "5"})
    assert labelled() == [(0, 5000, "call"), (1, 1000, "sleep"), (1, 2000, "sleep"), (1, 2000, "twitch")]
    assert keyframes() == [1000, 2000, 3000, 4000, 5000]

    again = spans(tmp_path, rows)
    assert (again["keyframes"], again["unchanged"], again["movie_columns"]) == (0, 5, [])


def test_the_interval_keeps_short_bouts_and_the_report_names_what_it_cannot(tmp_path):
    rows = [HEADER, "m,0,1,rear", "m,1.2,2,rear", "m,3.1,3.4,rear"]
    report = spans(tmp_path, rows, "--preview")
    assert (report["intervals_ms"], report["bouts"], report["altered_bouts"]) == ([250], 3, [])

    spans(tmp_path, [HEADER, "m,8,9,rear"])
    report = spans(tmp_path, [*rows, "m,4,5,rear", "m,5,5.5,sniff", "m,5.6,7,sniff"])
    assert report["altered_bouts"] == [
        "'rear' in m at 1.2 s to 2 s falls between keyframes",
        "'rear' in m at 3.1 s to 3.4 s falls between keyframes",
        "'sniff' in m at 5.6 s to 7 s merges with the one before",
    ]
    assert any("fixed for movies in use, 2 bouts" in note for note in report["notes"])
    assert spans(tmp_path, rows, "--setting", "interval=0.5", slug="own")["lost_bouts"] == 1


def test_videos_before_and_after_give_the_same_result(tmp_path):
    rows = [PAIR[0], "my cage.mp4,Pup,0.5,1,eat", "my cage.mp4,Mother,1,2,groom"]
    video = make_video(tmp_path / "my cage.mp4", 3)
    spans(tmp_path, rows, slug="after")
    cut_movie(Project.objects.get(slug="after"), video)
    cut_movie(create_project("scene", whole_scene=True), video)
    spans(tmp_path, rows, slug="scene")
    cut_movie(create_project("boxes"), video)
    assert "project=whole-scene" in refused(tmp_path, rows, slug="boxes")
    spans(tmp_path, rows, "--setting", "project=whole-scene", slug="boxes")
    drain("media")

    expected = [("Mother", "groom", 0.75, 1.75), ("Pup", "eat", 0.25, 0.75)]
    for project in Project.objects.all():
        queued = project.rounds.exclude(rank=None).values_list("time_ms", "box__person")
        assert sorted(queued) == [(time, person) for time in (0, 2000, 2500) for person in (0, 1)]
        assert (project.interval_ms, project.labels.count()) == (500, 2)
        assert bouts(tmp_path, project.slug)[1] == expected


def test_spans_take_the_place_of_questions_in_a_movie_that_is_cut(tmp_path):
    project = create_project("lab", [], whole_scene=True, individuals=["Mother", "Pup"])
    cut_movie(project, make_video(tmp_path / "cage.mp4", 3))

    def queued():
        drain("labels")
        return sorted(Round.objects.exclude(rank=None).values_list("time_ms", "box__person"))

    spans(tmp_path, [PAIR[0], "cage,pup,0,2,sleep"])
    assert queued() == [(0, 0), (1000, 0), (2000, 0), (2000, 1)]
    spans(tmp_path, [PAIR[0], "cage,Mother,1,3,groom"], "--setting", "vocabulary=same")
    assert queued() == [(0, 0), (2000, 1)]
    assert labelled() == [(0, 1000, "groom"), (0, 2000, "groom"), (1, 0, "sleep"), (1, 1000, "sleep")]
    assert "name nobody" in refused(tmp_path, [HEADER, "cage,0,1,sleep"])


def test_its_own_bouts_and_its_ava_export_come_back_the_same(tmp_path):
    spans(tmp_path, [*PAIR, "cage,Pup,2.2,2.5,=twitch"])
    path, before = bouts(tmp_path)

    imported(path, "--project", "copy")
    assert (bouts(tmp_path, "copy")[1], labelled("copy")) == (before, labelled())
    assert imported(path, "--project", "lab")["keyframes"] == 0

    exported(tmp_path / "ava", "--project", "lab")
    assert imported(tmp_path / "ava", "--project", "lab")["keyframes"] == 0
    imported(tmp_path / "ava", "--project", "ava")
    assert (Project.objects.get(slug="ava").whole_scene, labelled("ava")) == (True, labelled())
    assert "labels whole scenes" in refused(tmp_path, [f"cage,0001,{LEFT},1,0"])


def test_a_models_bouts_and_unlabelled_time_never_become_ground_truth(tmp_path):
    rows = ["movie,individual,label,start,end,before,after,source"]
    rows += ["m,0,eat,0.5,1.5,in view,not labelled,solo", "m,0,eat,3.5,4.5,not labelled,in view,solo"]
    rows += ["m,0,run,5.5,6.5,in view,in view,model+solo", "m,0,eat,6.5,7.5,in view,in view,solo"]
    spans(tmp_path, [*rows, "m,0,eat,8.5,9.5,in view,in view,solo"])

    assert keyframes() == [1000, 4000, 7000, 8000, 9000]
    assert {label for _, _, label in labelled()} == {"eat"}


def test_raters_are_never_merged_unasked(tmp_path):
    rows = ["movie,rater,start,end,label", "m,A,0,1,rear", "m,A,3,4,rear", "m,B,0,4,rear"]
    assert "--setting rater=A" in refused(tmp_path, rows)

    spans(tmp_path, rows, "--setting", "rater=A")
    assert spans(tmp_path, rows, "--setting", "rater=B")["conflicting"] == 2
    assert labelled() == [(0, 0, "rear"), (0, 3000, "rear")]
    spans(tmp_path, rows, "--setting", "rater=B", "--replace")
    assert len(labelled()) == 4


def test_proposals_go_to_the_verifiers(tmp_path):
    assert spans(tmp_path, [HEADER, "m,0,1,rear", "m,2,3,eat"], "--proposals")["proposals"] == 2
    assert (labelled(), list(Round.objects.values_list("stage", flat=True))) == ([], ["verify"] * 2)
    assert spans(tmp_path, [HEADER, "m,0,1,rear", "m,2,3,eat"], "--proposals")["keyframes"] == 0


def test_spans_label_the_boxes_of_those_whom_they_name(tmp_path):
    boxes = [f"hall,{time},{box},,{person}" for time in range(3) for person, box in enumerate((LEFT, RIGHT))]
    imported(written(tmp_path, "boxes.csv", boxes), "--project", "lab")
    Individual.objects.create(movie=Movie.objects.get(), person=1, name="Ann")
    rows = [PAIR[0], "hall,ann,0,2,walk", "hall,0,1,2,sit", "hall,0,7,9,sit"]

    report = spans(tmp_path, rows)
    assert labelled() == [(0, 1000, "sit"), (1, 0, "walk"), (1, 1000, "walk")]
    assert report["altered_bouts"] == ["'sit' of '0' in hall at 7 s to 9 s has no checked box"]
    assert spans(tmp_path, rows)["keyframes"] == 0
    assert "no checked boxes of 'Bo'" in refused(tmp_path, [PAIR[0], "hall,Bo,0,2,walk"])
    assert "do not say whose" in refused(tmp_path, [HEADER, "hall,0,2,walk"])


def test_unknown_headings_and_frames_are_read_once_they_are_explained(tmp_path):
    rows = ["movie,von,bis,was", "m,25,50,eat"]
    columns = ["--column", "von=start", "--column", "bis=end", "--column", "was=action"]
    assert "frames-a-second" in refused(tmp_path, rows, *columns, "--setting", "time-unit=frames")
    spans(tmp_path, rows, *columns, "--setting", "time-unit=frames", "--setting", "frames-a-second=25")
    assert labelled() == [(0, 1000, "eat")]


def test_a_boris_ethogram_becomes_the_vocabulary_and_second_observations_are_named(tmp_path):
    def observation(*times):
        return boris_observation([[time, "", "rest", "", ""] for time in times], {"a.mp4": 4})

    path = boris_project(tmp_path, {"first": observation(0, 1, 2, 3), "again": observation(0, 3)})
    report = imported(path, "--project", "lab")

    labels = Project.objects.get(slug="lab").labels.filter(name__in=["rest", "call"])
    assert list(labels.values_list("definition", "group__name", "group__limit")) == [
        ("Lying still", "Posture", 1),
        ("", "Actions", 1),
    ]
    assert labels[0].shortcut == "r"
    assert (report["keyframes"], labelled()) == (4, [(0, 0, "rest"), (0, 2000, "rest")])
    assert any("left out 'again' on 'a'" in note for note in report["notes"])
