"""A label added midway is unknown, not absent, wherever nobody was asked about it."""

import json
from statistics import fmean

import pytest

from pipeline.recounting import ask_again
from pipeline.vocabulary import add_label
from projects.vocabulary import NewLabel
from releases.dataset import open_dataset
from releases.freezing import freeze_now
from tests.evaluation.uploading import scored
from tests.releases.helpers import exported, label, tercet
from tests.releases.importing import WALKING, imported, written
from tests.scenes import LEFT, RIGHT, STAND, bare_movie, drain, finish, place_people, use_preset


def not_asked(project, release=None):
    with open_dataset(project, release) as dataset:
        return dataset.not_asked().rows()


@pytest.fixture
def juggle(project, cast):
    """Added when `yard` was labelled up to second 1. Its person juggles at second 2, and not at 3."""
    use_preset(project, "solo")
    place_people(bare_movie(project, 4, "yard", split="val"))
    task = cast.admin.next()

    def answer(items, *labels):
        assert cast.admin.send(task | {"items": items}, {"yes": labels}).status_code == 200

    answer(task["items"][:2], STAND)
    added = add_label(project, NewLabel("<juggle>"))
    answer(task["items"][2:3], STAND, added.number)
    answer(task["items"][3:], STAND)
    return added


def test_a_release_keeps_the_keyframes_never_asked_after_they_are_sent_round(project, cast, juggle, tmp_path):
    release = freeze_now(project, "v1")
    assert "looks absent: <juggle>" in tercet("export", tmp_path / "before").stderr

    ask_again(juggle, project.movies.all())
    drain("labels")
    label(cast.admin, STAND)

    assert not_asked(project, release) == [("yard", 0, juggle.number), ("yard", 1000, juggle.number)]
    assert not_asked(project) == []
    assert "juggle" not in tercet("export", tmp_path / "after").stderr


def test_the_data_sheet_and_the_export_page_say_what_the_csv_cannot(project, cast, juggle, tmp_path):
    freeze_now(project, "v1")

    sheet = exported(tmp_path / "v1", "--release", "v1")["datasheet.md"].decode()
    assert rf"| {juggle.number} | \<juggle\> | yard | 2 | 0:00 | 0:01 |" in sheet
    assert "Added midway: &lt;juggle&gt;." in cast.researcher.client.get("/p/lab/export/").text


def test_a_detection_is_a_false_alarm_only_where_its_class_was_asked(project, cast, juggle, tmp_path):
    freeze_now(project, "v1")
    rows = [("yard", time, *LEFT, juggle.number, score) for time, score in enumerate([0.9, 0.8, 0.6, 0.7])]
    rows += [("yard", 0, *RIGHT, STAND, 0.9), *(("yard", time, *LEFT, STAND, 0.5) for time in range(4))]

    score = scored(cast.researcher, rows, release="v1", split="val")

    aps = {row["id"]: row["ap"] for row in score["measures"]["classes"]}
    assert aps == pytest.approx({juggle.number: 1 / 2, STAND: 4 / 5})
    assert "Ignored 2 detections of a class that was never asked on their keyframe." in score["notes"]
    detections = written(tmp_path, "found.csv", [",".join(map(str, row)) for row in rows])
    in_shell = tercet("evaluate", detections, "--release", "v1", "--json")
    assert json.loads(in_shell.stdout)["map"] == pytest.approx(fmean(aps.values()))


def test_a_label_that_nobody_is_known_to_lack_can_still_be_a_false_alarm(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2, "yard", split="val"))
    task = cast.admin.next()
    cast.admin.send(task | {"items": task["items"][:1]}, {"yes": [STAND]})
    juggle = add_label(project, NewLabel("juggle")).number
    cast.admin.send(task | {"items": task["items"][1:]}, {"yes": [STAND, juggle]})
    freeze_now(project, "v1")

    rows = [("yard", 0, *LEFT, juggle, 0.9), ("yard", 1, *LEFT, juggle, 0.8)]
    score = scored(cast.researcher, rows, release="v1", split="val")

    assert {row["id"]: row["ap"] for row in score["measures"]["classes"]}[juggle] == 0.5


def test_a_label_was_asked_if_one_proposer_had_it_to_choose(project, cast):
    place_people(bare_movie(project, 1))
    cast.annotators[0].do(STAND)
    add_label(project, NewLabel("juggle"))
    finish(cast.annotators, STAND)

    assert freeze_now(project, "v1").summary["splits"]["train"]["labels"] == 1
    assert not_asked(project) == []


def test_labels_imported_before_a_label_was_added_say_nothing_about_it(project, tmp_path):
    imported(written(tmp_path, "first.csv", WALKING[:1]))
    juggle = add_label(project, NewLabel("juggle"))
    imported(written(tmp_path, "second.csv", WALKING[1:]))

    assert not_asked(project) == [("hall", 0, juggle.number)]
