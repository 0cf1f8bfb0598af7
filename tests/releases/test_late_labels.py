"""A label added midway is unknown, not absent, wherever nobody was asked about it."""

import json
from dataclasses import asdict
from datetime import timedelta
from importlib import import_module
from statistics import fmean

import pytest
from django.apps import apps
from django.db.models import F
from django.utils import timezone

from pipeline.label_changes import save_label
from pipeline.project_settings import add_label
from pipeline.recount import ask_again, set_aside
from projects.vocabulary import NewLabel
from quality.summaries import catch_up
from releases.dataset import open_dataset
from releases.freeze import freeze_now
from releases.manifest import Manifest
from tests.evaluation.uploads import scored
from tests.releases.helpers import exported, label, lines, read_folder, tercet
from tests.releases.imports import WALKING, imported, table, written
from tests.support.edits import Reviewer, change
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WATCH,
    bare_movie,
    drain,
    finish,
    place_people,
    truth,
    use_preset,
)


def not_asked(project, release=None):
    with open_dataset(project, release) as dataset:
        return dataset.not_asked().rows()


def held_back(person):
    found = person.client.get("/api/projects/lab/exports").json()["late_labels"]
    return {row["name"]: (row["going_round"], row["not_asked"]) for row in found if row["held_back"]}


def actions(files, name="val.csv"):
    return [(int(row.split(",")[1]), int(row.split(",")[6])) for row in lines(files[name])]


def press(person, button, label):
    path = f"/p/lab/quality/notes/label/?label={label.number}"
    assert person.client.post(path, {button: ""}).status_code == 302


def label_next(person, keyframes, *labels):
    task = person.next()
    assert person.send(task | {"items": task["items"][:keyframes]}, {"yes": labels}).json()["counted"]


@pytest.fixture
def juggle(project, cast):
    """Added when `yard` was labelled up to second 1. Its person juggles at second 2, and not at 3."""
    use_preset(project, "solo")
    place_people(bare_movie(project, 4, "yard", split="val"))
    label_next(cast.admin, 2, STAND)
    added = add_label(project, NewLabel("<juggle>"))
    label_next(cast.admin, 1, STAND, added.number)
    label_next(cast.admin, 1, STAND)
    return added


STANDING = [(second, STAND) for second in range(4)]
JUGGLING = sorted([*STANDING, (2, 81)])


@pytest.mark.parametrize("name", ["ava", "kinetics", "slowfast", "mmaction2"])
@pytest.mark.parametrize("version", [(), ("--release", "v1")])
def test_no_file_has_a_label_that_someone_was_not_asked_and_the_export_says_so(
    project, juggle, tmp_path, name, version
):
    freeze_now(project, "v1", min_examples=1)

    said = tercet("export", tmp_path / "out", "--format", name, *version).stderr

    files = read_folder(tmp_path / "out")
    table = files.get("val.csv") or files["annotations/val.csv"]
    assert [row.split(",")[6] for row in lines(table)] == [str(STAND)] * 4
    readme = "README.md" if "val.csv" in files else "README.txt"
    assert {name for name, data in files.items() if b"juggle" in data} - {"datasheet.md"} == {readme}
    assert b"<juggle> (id 81): not asked on 2 keyframes" in files[readme]
    assert "4 labels for 4 boxes" in said and "as not everyone was asked: <juggle>." in said


def test_the_api_and_the_data_sheet_name_what_is_held_back(project, cast, juggle):
    release, get = freeze_now(project, "v1"), cast.researcher.client.get

    assert "asked: <juggle>." in get("/api/projects/lab/exports/ava.csv")["Tercet-Contents"]
    assert held_back(cast.researcher) == {"<juggle>": (0, 2)}
    assert any("Held back" in warning for warning in release.summary["warnings"])
    sheet = get("/api/projects/lab/releases/v1/datasheet").text
    assert r"| 81 | \<juggle\> | yard | 2 | 0:00 | 0:01 |" in sheet and "holds the class back" in sheet


def test_the_raw_votes_hold_nothing_back(juggle, tmp_path):
    files = exported(tmp_path / "out", "--format", "votes")

    assert b"juggle" in files["label_map.pbtxt"] and b"12 81" in files["val_votes.csv"]


def test_a_label_joins_once_it_has_been_round_and_an_earlier_release_stays(project, cast, juggle, tmp_path):
    release = freeze_now(project, "v1")
    frozen = exported(tmp_path / "v1", "--release", "v1")

    ask_again(juggle, project.movies.all())
    assert actions(exported(tmp_path / "out")) == STANDING
    assert held_back(cast.admin) == {"<juggle>": (2, 0)}
    label(cast.admin, STAND)

    files = exported(tmp_path / "out")
    assert actions(files) == JUGGLING and b"juggle" in files["label_map.pbtxt"] and "README.md" not in files
    assert (not_asked(project), held_back(cast.admin)) == ([], {})
    assert not_asked(project, release) == [("yard", 0, 81), ("yard", 1000, 81)]
    assert exported(tmp_path / "v1", "--release", "v1") == frozen
    assert "“<juggle>” is no longer held back" in tercet("release", "compare", "v1").stdout


def test_an_admin_says_that_it_does_not_occur_in_the_rest_and_takes_that_back(
    project, cast, juggle, tmp_path
):
    for _ in range(2):
        press(cast.admin, "declare", juggle)

    assert actions(exported(tmp_path / "out")) == JUGGLING
    assert (not_asked(project), held_back(cast.admin)) == ([], {})
    assert "Said by an admin not to occur" in tercet("release", "freeze", "v1").stderr

    press(cast.admin, "undeclare", juggle)

    assert actions(exported(tmp_path / "out")) == STANDING
    assert actions(exported(tmp_path / "v1", "--release", "v1")) == JUGGLING


def test_the_rest_does_not_include_people_who_are_being_asked(project, cast, juggle, tmp_path):
    ask_again(juggle, project.movies.all())
    press(cast.admin, "declare", juggle)

    assert actions(exported(tmp_path / "out")) == STANDING
    assert held_back(cast.admin) == {"<juggle>": (2, 0)}


def test_a_split_in_which_everyone_was_asked_has_the_label_when_exported_alone(
    project, cast, juggle, tmp_path
):
    place_people(bare_movie(project, 1, "hall"))
    label(cast.admin, STAND, 81)

    assert actions(exported(tmp_path / "all"), "train.csv") == [(0, STAND)]
    assert actions(exported(tmp_path / "one", "--split", "train"), "train.csv") == [(0, STAND), (0, 81)]


def test_a_person_with_only_a_label_held_back_is_exported_with_none(project, cast, tmp_path):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2, "yard", split="val"))
    label_next(cast.admin, 1, STAND)
    crouch = add_label(project, NewLabel("crouch", "Pose"))
    label(cast.admin, crouch.number)

    files = exported(tmp_path / "out")

    assert actions(files) == [(0, STAND)]
    assert lines(files["val_unlabelled_people.csv"]) == ["yard,0001,0.100,0.100,0.400,0.900,,0"]


def test_a_task_given_out_before_the_label_was_added_did_not_ask_about_it(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    task = cast.admin.next()
    add_label(project, NewLabel("juggle"))

    cast.admin.send(task, {"yes": [STAND]})

    assert not_asked(project) == [("movie", 0, 81)]


def test_sending_round_reaches_a_task_that_is_open(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    task = cast.admin.next()
    ask_again(add_label(project, NewLabel("juggle")), project.movies.all())
    drain("labels")

    cast.admin.send(task, {"yes": [STAND]})
    label(cast.admin, STAND, 81)

    assert (truth(), not_asked(project)) == ({0: [STAND, 81]}, [])


def test_a_label_retired_while_it_goes_round_was_not_asked(project, cast, juggle):
    ask_again(juggle, project.movies.all())
    drain("labels")
    task = cast.admin.next()
    cast.admin.send(task | {"items": task["items"][:1]}, {"yes": [], "no": [81]})

    project.labels.filter(number=81).update(retired=timezone.now())
    use_preset(project, "solo")

    assert not_asked(project) == [("yard", 1000, 81)]


def test_imported_labels_with_no_video_stay_in_exports_when_sent_round(project, cast, tmp_path):
    imported(written(tmp_path, "train.csv", WALKING))
    juggle = add_label(project, NewLabel("juggle"))

    ask_again(juggle, project.movies.all())
    drain("labels")

    assert table(tmp_path) == WALKING
    assert held_back(cast.admin) == {"juggle": (0, 3)}
    press(cast.admin, "declare", juggle)
    assert b"juggle" in exported(tmp_path / "out")["label_map.pbtxt"]


@pytest.mark.parametrize("preset", ["paper", "standard", "lean", "solo"])
def test_settled_labels_stay_at_every_step_while_new_ones_go_round(project, cast, tmp_path, preset):
    def check():
        (split,) = cast.admin.client.get("/api/projects/lab/exports").json()["splits"]
        assert (split["keyframes"], split["left_out"]) == (1, {})
        catch_up(project)
        assert cast.admin.client.get("/api/projects/lab/exports").json()["splits"] == [split]
        assert exported(tmp_path / "out")["train.csv"] == before

    use_preset(project, preset)
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND, TALK)
    before = exported(tmp_path / "out")["train.csv"]

    for new in (NewLabel("crouch", "Pose"), NewLabel("juggle")):
        ask_again(add_label(project, new), project.movies.all())
        drain("labels")
        check()
    for person in cast.annotators:
        person.do(81, 82)  # crouching, beside standing, is one pose too many
        check()
    cast.admin.do(81, 82, TALK, expect="review", review=True)

    assert actions(exported(tmp_path / "out"), "train.csv") == [(0, TALK), (0, 81), (0, 82)]


def test_labels_that_lose_their_votes_while_another_goes_round_leave_the_export(project, cast, tmp_path):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    ask_again(add_label(project, NewLabel("juggle")), project.movies.all())
    drain("labels")

    set_aside(project, project.submissions.filter(stage="verify").first().user_id)

    assert table(tmp_path) == []


def test_a_release_of_the_first_version_exports_a_late_label_as_it_did(
    project, juggle, tmp_path, monkeypatch
):
    def as_it_was(manifest):
        return json.dumps(
            {k: v for k, v in asdict(manifest).items() if k not in ("not_asked", "declared_absent")}
        )

    monkeypatch.setattr(Manifest, "to_json", as_it_was)
    freeze_now(project, "v1")

    files = exported(tmp_path / "v1", "--release", "v1")

    assert actions(files) == JUGGLING and "README.md" not in files
    assert b"there the class looks absent" in files["datasheet.md"]


def test_upgrading_puts_back_what_a_round_under_way_had_taken_out(project, cast, tmp_path):
    imported(written(tmp_path, "train.csv", WALKING))
    place_people(bare_movie(project, 1, "yard", split="val"))
    finish(cast.annotators, STAND)
    ask_again(add_label(project, NewLabel("juggle")), project.movies.all())
    drain("labels")
    cast.annotators[0].do(81, expect="verify")
    project.rounds.update(asked_again=None, asked_again_after=0, stands=False)
    project.submissions.filter(stage="propose").update(issued=F("received") - timedelta(minutes=1))
    assert table(tmp_path) == []

    for operation in import_module("pipeline.migrations.0003_earlier_late_labels").Migration.operations:
        operation.code(apps, None)

    assert table(tmp_path) == WALKING
    assert actions(exported(tmp_path / "out")) == [(0, STAND)]
    assert list(held_back(cast.admin)) == ["juggle"]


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
    label_next(cast.admin, 1, STAND)
    juggle = add_label(project, NewLabel("juggle")).number
    label_next(cast.admin, 1, STAND, juggle)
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


def test_a_label_is_unknown_for_those_labelled_while_it_was_retired(project, cast, tmp_path):
    use_preset(project, "solo")
    movie, talk = place_people(bare_movie(project, 3, "yard", split="val")), project.labels.get(number=TALK)
    label_next(cast.admin, 1, STAND)
    Reviewer(cast.admin, movie).edit(change("label", 0, 1, add=[STAND, TALK]))
    for retired in (talk, project.labels.get(number=SIT)):  # nobody sits
        save_label(retired, [], retire=True)
    drain("labels")
    label(cast.admin, STAND)
    Reviewer(cast.admin, movie).edit(change("label", 0, 0, add=[WATCH]))
    assert not_asked(project) == [("yard", 2000, TALK)]

    save_label(talk, [], retire=False)

    files = exported(tmp_path / "out")
    assert (1, TALK) not in actions(files) and b"retired" in files["README.md"]
    ask_again(talk, [movie])
    drain("labels")
    label(cast.admin, STAND, TALK, WATCH)
    assert (2, TALK) in actions(exported(tmp_path / "out")) and not_asked(project) == []
