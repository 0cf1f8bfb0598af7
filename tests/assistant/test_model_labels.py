"""The model's accepted labels in tables, exports and releases, and what becomes of people's corrections."""

import csv
import io

import pytest

from assistant.checks import asked_checks, results
from consensus.models import Truth
from projects.new_project import create_project
from projects.vocabulary import NewLabel
from releases.dataset import open_dataset
from releases.freeze import freeze_now
from tests.releases.helpers import exported, lines, read_folder, tercet
from tests.support.assisted import NAMES
from tests.support.edits import Reviewer, change, label, label_by_model
from tests.support.scenes import LEFT, RIGHT, STAND, TALK, WALK, bare_movie, place_people, use_preset


@pytest.fixture
def table(tmp_path):
    def read(name, *options, **only):
        tercet("export", tmp_path / f"{name}.csv", "--format", name, *options)
        rows = csv.DictReader(io.StringIO((tmp_path / f"{name}.csv").read_text()))
        return [row for row in rows if only.items() <= row.items()]

    return read


def test_budgets_are_marked_corrected_frozen_and_withdrawn(new_lab, table, tmp_path):
    lab = new_lab(noise=3)
    movie = lab.add(300, columns={"dose": "high"})
    lab.turn()
    lab.work(40)
    lab.accept()
    by_model = lab.model_labels()

    assert len(table("table", source="model")) == len(by_model) == 300 - Truth.objects.count()
    budget = table("budget")
    assert sum(float(row["model_seconds"]) for row in budget) == pytest.approx(len(by_model), abs=0.5)
    assert sum(float(row["model_seconds"]) for row in table("bouts")) == float(
        budget[0]["model_seconds_in_view"]
    )
    for number, row in enumerate(budget, 1):
        assert (
            float(row["seconds_low"]) <= (lab.labels[0, :300] == number).sum() <= float(row["seconds_high"])
        )
    corrected = [row["corrected_seconds"] for row in budget]
    assert corrected != [row["seconds"] for row in budget]
    for by in ("all", "dose", "movie"):
        assert [row["corrected_seconds"] for row in table("corrected", by=by)] == corrected

    page = lab.admin.client.get("/p/lab/statistics/").content.decode()
    assert f"<strong>{float(budget[0]['corrected_share']):.1%}</strong>" in page

    # The checks already stand for a mistake that someone mends. A check keeps its blind score.
    before = [check.score for check in results(asked_checks(lab.project))]
    (_, time), (wrong,) = max(by_model.items())
    checked = asked_checks(lab.project).order_by("turn").last().times[0]
    had = lab.true_label(movie.pk, checked)
    reviewer = Reviewer(lab.admin, movie)
    reviewer.edit(label(0, time // 1000, add=[wrong % 3 + 1]))
    assert [row["corrected_seconds"] for row in table("budget")] == corrected
    reviewer.edit(label(0, checked // 1000, add=[had % 3 + 1], remove=[had]))
    assert [check.score for check in results(asked_checks(lab.project))] == before

    release = freeze_now(lab.project, "v1")
    assert freeze_now(lab.project, "again").sha256 == release.sha256
    frozen, sheet = table("budget"), tercet("release", "show", "v1").output
    assert f"{(len(by_model) - 1) / 300:.1%} of all" in sheet
    assert f"{lab.report()['agreement']['value']:.1%} (" in sheet
    with open_dataset(lab.project, release) as dataset:  # what training and scoring read
        assert dataset.annotations().rows.height == Truth.objects.count()

    for name in ("bouts", "table"):
        copy = create_project(name, [NewLabel(name) for name in NAMES], whole_scene=name == "bouts")
        table(name)
        tercet("import", tmp_path / f"{name}.csv", "--project", name)
        taken = set(Truth.objects.filter(label__project=copy).values_list("box__time_ms", flat=True))
        assert taken and not taken & {time_ms for _, time_ms in lab.model_labels()}

    lab.send("DELETE", "/acceptance", 204)
    assert not table("table", source="model") and "model_seconds" not in table("budget")[0]
    assert table("budget", "--release", "v1") == frozen
    assert freeze_now(lab.project, "v2").sha256 != release.sha256

    lab.add(10, split="val")
    lab.accept(labels=[1])
    assert b"Not accepted" in lab.admin.client.get("/p/lab/statistics/").content
    rows = table("corrected", by="all")
    assert [bool(row["corrected_seconds"]) for row in rows] == [True, False, False]
    # Where the model says "not rest", that time counts for rest alone.
    assert [float(row["seconds_in_view"]) > 290 for row in rows] == [True, False, False]


@pytest.fixture
def pair(project, cast):
    """Two people for four seconds, whom the model has standing and talking. One walks at first."""
    use_preset(project, "solo")
    project.assisted = True
    project.save()
    movie = place_people(bare_movie(project, 4), [LEFT, RIGHT], "boxes")
    label_by_model(movie, [STAND, TALK])
    reviewer = Reviewer(cast.admin, movie)
    reviewer.edit(label(0, 0, 1, add=[WALK]), label(1, 0, add=[STAND]))
    return reviewer


def test_people_take_the_models_place_and_what_it_was_not_given_is_not_asked(pair, table):
    def budget(name):
        (row,) = table("budget", individual="0", label=name)
        return row["seconds"], row["model_seconds"], row["seconds_in_view"], row["corrected_seconds"]

    assert budget("stand") == ("2", "2", "3.5", "")
    assert budget("walk") == ("1.5", "0", "1.5", "")
    (bout,) = table("bouts", individual="1", label="stand")
    assert (bout["duration"], bout["model_seconds"], bout["source"]) == ("3.5", "3", "model+review")

    key = pair.edit(change("reject", 0, 2, label=TALK))
    assert [row["label"] for row in table("table", individual="0", time="2")] == ["stand"]
    assert pair.person.next() is None
    pair.undo(key)
    assert len(table("table", individual="0", time="2")) == 2
    pair.edit(label(0, 3))  # deletes the model's labels, and gives none
    assert budget("stand") == ("1", "1", "2.5", "")


def test_a_publication_has_them_only_when_asked_and_not_where_flagged_since(pair, project, tmp_path):
    freeze_now(project, "v1")
    project.movies.get().keyframes.filter(time_ms=3000).update(status="flagged", ready=False)
    terms = ("--licence", "CC0-1.0", "--author", "Lab")

    tercet("release", "package", "v1", tmp_path / "plain", *terms)
    tercet("release", "package", "v1", tmp_path / "asked", *terms, "--model-labels")

    plain, asked = read_folder(tmp_path / "plain"), read_folder(tmp_path / "asked")
    assert asked.keys() - plain.keys() == {"train_model_labels.csv", "train_model_labels.md"}
    assert asked["tables/labels.csv"] == plain["tables/labels.csv"]
    assert {row.split(",")[1] for row in lines(asked["train_model_labels.csv"])} == {"0001", "0002"}
    for name in ("coco", "cvat"):
        assert "no place" in tercet("export", tmp_path, "--format", name, "--model-labels", fails=True).output


def test_ava_files_hold_them_only_when_asked_and_never_import_as_peoples(pair, project, tmp_path):
    bare_movie(project, 1, "held out", split="val")
    plain = exported(tmp_path / "plain")
    asked = exported(tmp_path / "asked", "--model-labels")

    assert len(lines(plain["train.csv"])) == 2 and "train_model_labels.csv" not in plain
    assert asked["train.csv"] == plain["train.csv"] and len(lines(asked["train_model_labels.csv"])) == 11
    assert b"walk" not in asked["train_model_labels.csv"] and b"Not asked" in asked["train_model_labels.md"]
    assert "train_model_labels.csv" in exported(tmp_path / "k", "--format", "kinetics", "--model-labels")
    bundle = exported(tmp_path / "bundle", "--format", "slowfast", "--model-labels")
    assert [row.split(",")[-1] for row in lines(bundle["keyframes.csv"])[1:]] == ["people", *["model"] * 3]
    assert len(lines(bundle["annotations/train.csv"])) == 11  # without "walk", which would look absent
    assert not bundle["annotations/train_excluded_timestamps.csv"]
    for options in (["--split", "val"], ["--format", "mot"]):
        tercet("export", tmp_path / "no", "--model-labels", *options, fails=True)
    route = f"{pair.person.api}/exports/ava.zip"
    assert b"train_model_labels" not in pair.person.client.get(route).getvalue()
    assert b"train_model_labels" in pair.person.client.get(route, {"model_labels": True}).getvalue()

    for slug, path in (("a", "asked"), ("b", "bundle/annotations/train.csv")):
        copy = create_project(slug, [NewLabel(one.name, number=one.number) for one in project.labels.all()])
        tercet("import", tmp_path / path, "--project", slug)
        assert set(Truth.objects.filter(label__project=copy).values_list("box__time_ms", flat=True)) == {0}
    refusal = tercet("import", tmp_path / "asked/train_model_labels.csv", fails=True)
    assert "a model's labels" in refusal.output
