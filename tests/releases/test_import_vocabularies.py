"""A label that an import's files were not about is unknown there, and not absent."""

import polars as pl
import pytest

from annotation.models import ImportedVocabulary
from projects.models import Project
from quality.summaries import catch_up
from releases.dataset import open_dataset
from releases.held_back import unasked_labels
from tests.formats.span_samples import ETHOGRAM, boris_observation, boris_project
from tests.releases.helpers import tercet
from tests.releases.imports import LEFT, WALKING, imported, refusal, written
from tests.support.scenes import cut_movie
from tests.support.videos import make_video
from training.proposer.teaching import lessons_and_tests

pytestmark = pytest.mark.usefixtures("project")
MICE = ("--project", "mice")


def day(folder, movie, *labels):
    rows = [f"{movie},{2 * at},{2 * at + 2},{label}" for at, label in enumerate(labels)]
    return written(folder, f"{movie}.csv", ["movie,start,end,label", *rows])


def observed(folder, monkeypatch, movie, ethogram, *labels):
    entries = [ETHOGRAM[1] | {"code": code, "excluded": "", "key": ""} for code in ethogram]
    monkeypatch.setattr("tests.formats.span_samples.ETHOGRAM", entries)
    events = [[2 * at + edge, "", label, "", ""] for at, label in enumerate(labels) for edge in (0, 2)]
    return boris_project(folder, {movie: boris_observation(events, {f"{movie}.mp4": 8})})


def unknown(folder, slug="mice"):
    """The labels that have no share, by movie."""
    tercet("export", folder / "budget.parquet", "--format", "budget", "--project", slug)
    rows = pl.read_parquet(folder / "budget.parquet").filter(pl.col("share").is_null())
    return dict(rows.group_by("movie").agg(pl.col("label").unique().sort()).iter_rows())


def test_a_rare_behaviour_on_a_later_day_did_not_occur_before(tmp_path):
    imported(day(tmp_path, "day1", "rest", "run"), *MICE)

    report = imported(day(tmp_path, "day2", "rest", "rear"), *MICE)

    assert unknown(tmp_path) == {} and any("did not occur in earlier" in note for note in report["notes"])


@pytest.mark.parametrize("recorded", [True, False])
def test_mostly_new_labels_are_refused_until_the_user_says_what_they_are(tmp_path, recorded):
    imported(day(tmp_path, "day1", "rest", "run"), *MICE)
    if not recorded:
        ImportedVocabulary.objects.all().delete()
    other = day(tmp_path, "pond", "dive", "swim")

    assert "--setting vocabulary=same" in refusal(other, *MICE)

    for _ in range(2):
        imported(other, *MICE, "--setting", "vocabulary=separate")
        assert unknown(tmp_path) == {"day1": ["dive", "swim"], "pond": ["rest", "run"]}


def test_further_files_join_the_dataset_whose_labels_they_have(tmp_path):
    imported(day(tmp_path, "day1", "rest"), *MICE)
    imported(day(tmp_path, "day2", "run"), *MICE, "--setting", "vocabulary=same")
    imported(day(tmp_path, "pond", "dive"), *MICE, "--setting", "vocabulary=separate")

    imported(day(tmp_path, "day3", "rest", "rear"), *MICE)

    days = {name: ["dive"] for name in ("day1", "day2", "day3")}
    assert unknown(tmp_path) == days | {"pond": ["rear", "rest", "run"]}


def test_an_ethogram_says_what_was_asked_until_the_movie_is_labelled_again(tmp_path, monkeypatch):
    imported(observed(tmp_path, monkeypatch, "day1", ["rest", "run"], "rest"), *MICE)
    imported(observed(tmp_path, monkeypatch, "day2", ["rest", "run"], "run"), *MICE)
    assert unknown(tmp_path) == {}

    imported(observed(tmp_path, monkeypatch, "day3", ["rest", "rear"], "rear"), *MICE)
    assert unknown(tmp_path) == {"day1": ["rear"], "day2": ["rear"], "day3": ["run"]}

    again = observed(tmp_path, monkeypatch, "day1", ["rest", "run", "rear"], "rest", "rear")
    imported(again, *MICE, "--replace")
    assert unknown(tmp_path) == {"day2": ["rear"], "day3": ["run"]}
    with open_dataset(Project.objects.get(slug="mice")) as dataset:
        assert set(dataset.not_asked()["video_id"]) == {"day2", "day3"}


def test_a_movie_in_which_a_second_look_found_nothing_no_longer_holds_the_label_back(tmp_path):
    rest, both = written(tmp_path, "a.txt", ["1: rest"]), written(tmp_path, "b.txt", ["1: rest", "2: run"])
    hall, yard = f"hall,0001,{LEFT},1,0", f"yard,0001,{LEFT},1,0"
    imported(written(tmp_path, "a.csv", [hall, yard]), rest, *MICE)
    imported(written(tmp_path, "b.csv", [f"lawn,0001,{LEFT},2,0"]), both, *MICE)
    mice = Project.objects.get(slug="mice")
    catch_up(mice)
    assert [(label.name, label.not_asked) for label in unasked_labels(mice)] == [("run", 2)]

    imported(written(tmp_path, "c.csv", [hall, yard, f"yard,0001,{LEFT},2,0"]), both, *MICE)

    assert unasked_labels(mice) == []


def test_a_label_map_says_what_was_asked(tmp_path):
    short, long = written(tmp_path, "a.txt", ["1: rest", "2: run"]), written(tmp_path, "b.txt", ["3: swim"])
    imported(written(tmp_path, "a.csv", [f"hall,0001,{LEFT},1,0"]), short, *MICE)
    imported(written(tmp_path, "b.csv", [f"yard,0001,{LEFT},2,0"]), short, *MICE)
    imported(written(tmp_path, "c.csv", [f"lawn,0001,{LEFT},2,0"]), *MICE)
    assert unknown(tmp_path) == {}

    imported(written(tmp_path, "d.csv", [f"pond,0001,{LEFT},3,0"]), long, *MICE)

    earlier = {name: ["swim"] for name in ("hall", "yard", "lawn")}
    assert unknown(tmp_path) == earlier | {"pond": ["rest", "run"]}


def test_cvats_labels_say_what_was_asked_even_where_they_go_unused(project, tmp_path):
    def task(movie, offered, label):
        cut_movie(project, make_video(tmp_path / f"{movie}.mp4", 1 + project.movies.count()))
        labels = "".join(f"<label><name>{name}</name></label>" for name in offered)
        box = '<box frame="0" outside="0" xtl="10" ytl="10" xbr="50" ybr="50"/>'
        meta = f"<meta><task><name>{movie}</name><labels>{labels}</labels></task></meta>"
        track = f'<track id="0" label="{label}">{box}</track>'
        return written(tmp_path, f"{movie}.xml", f"<annotations>{meta}{track}</annotations>")

    imported(task("hall", ["juggling", "diving"], "juggling"))
    imported(task("yard", ["juggling", "diving"], "diving"))
    assert unknown(tmp_path, "lab") == {}

    imported(task("pond", ["rowing"], "rowing"))
    assert unknown(tmp_path, "lab") == {
        "hall": ["rowing"],
        "yard": ["rowing"],
        "pond": ["diving", "juggling"],
    }


def test_a_proposer_learns_nothing_from_files_that_box_only_the_actor(project, tmp_path):
    for name, seconds in (("hall", 3), ("yard", 2)):
        cut_movie(project, make_video(tmp_path / f"{name}.mp4", seconds))
    imported(written(tmp_path, "tubes.csv", ["video_id,frame,label,x1,y1,x2,y2", "yard,1,walk,16,0,80,96"]))
    imported(written(tmp_path, "train.csv", WALKING))

    assert {keyframe.movie.name for keyframe in lessons_and_tests(project)[0]} == {"hall"}
