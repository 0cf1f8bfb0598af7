import threading

import pytest
from django.db import connection

from formats.label_lists import read_vocabulary
from movies.models import Keyframe, Movie
from pipeline.reopen import set_status
from projects.new_project import create_project
from projects.tokens import create_api_token
from releases import snapshot
from tests.releases.helpers import exported, label, lines, read_folder, tercet, unzipped
from tests.support.scenes import LEFT, RIGHT, STAND, WALK, Person, bare_movie, place_people

TRAIN = [
    "hall,0000,0.100,0.100,0.400,0.900,12,0",
    "hall,0000,0.100,0.100,0.400,0.900,79,0",
    "hall,0000,0.600,0.100,0.900,0.900,12,1",
    "hall,0000,0.600,0.100,0.900,0.900,79,1",
    "hall,0002,0.123,0.000,0.500,1.000,12,5",
    "hall,0002,0.123,0.000,0.500,1.000,79,5",
]
VAL = ["yard,0000,0.100,0.100,0.400,0.900,11,0", "yard,0001,0.100,0.100,0.400,0.900,11,0"]


def test_the_default_export_is_ava_csv_for_each_split_with_its_label_map(labelled, tmp_path):
    files = exported(tmp_path / "out")

    assert lines(files["train.csv"]) == TRAIN
    assert lines(files["val.csv"]) == VAL
    assert "test.csv" not in files
    labels = read_vocabulary(tmp_path / "out/label_map.pbtxt")
    assert [entry.id for entry in labels] == list(range(1, 81))
    assert b'  name: "stand"\n  label_id: 12\n  label_type: PERSON_MOVEMENT\n' in files["label_map.pbtxt"]


def test_a_keyframe_found_empty_is_not_an_excluded_one(labelled, tmp_path):
    files = exported(tmp_path / "out")

    assert lines(files["train_empty_keyframes.csv"]) == ["hall,0001"]
    assert files["train_excluded_timestamps.csv"] == b""


def test_keyframes_that_are_not_settled_are_excluded_and_counted_by_reason(labelled, cast, tmp_path):
    place_people(bare_movie(labelled, 1, "half", split="test"), [LEFT, RIGHT])
    cast.admin.do(STAND)  # one person of the two
    place_people(bare_movie(labelled, 2, "new", split="test"), stage="boxes")
    place_people(bare_movie(labelled, 2, "unlinked", split="test"), stage="links")
    set_status(Movie.objects.get(name="yard"), [0], Keyframe.Status.FLAGGED)
    set_status(Movie.objects.get(name="hall"), [2000], Keyframe.Status.EXCLUDED)

    said = tercet("export", tmp_path / "out").stderr

    files = read_folder(tmp_path / "out")
    assert files["test.csv"] == b""
    assert lines(files["test_excluded_timestamps.csv"]) == [
        *("half,0000", "new,0000", "new,0001", "unlinked,0000", "unlinked,0001")
    ]
    assert (lines(files["train.csv"]), lines(files["val.csv"])) == (TRAIN[:4], VAL[1:])
    assert lines(files["val_excluded_timestamps.csv"]) == ["yard,0000"]
    assert "5 labels for 3 boxes on 3 keyframes of 5 movies." in said
    assert (
        "Left out 7 keyframes: 1 excluded by an admin or an import, 1 flagged for their content, 2 with "
        "boxes still to check, 2 with links still to verify, 1 with a person whose labels are not settled."
    ) in said
    test = cast.researcher.client.get("/api/projects/lab/exports").json()["splits"][2]
    assert test == {
        "split": "test",
        "movies": 3,
        "keyframes": 0,
        "left_out": {"boxes": 2, "links": 2, "labels": 1},
    }


def test_people_with_no_label_go_in_a_side_file(labelled, cast, tmp_path):
    labelled.groups.update(required=False)
    place_people(bare_movie(labelled, 1, "idle"))
    label(cast.admin)

    said = tercet("export", tmp_path / "out").stderr

    files = read_folder(tmp_path / "out")
    assert lines(files["train.csv"]) == TRAIN
    assert lines(files["train_unlabelled_people.csv"]) == ["idle,0000,0.100,0.100,0.400,0.900,,0"]
    assert "Settled, with no label: 1 box." in said


def test_rows_are_in_one_order_however_movies_were_added_or_batched(labelled, cast, tmp_path, monkeypatch):
    for name in ("b", "Z", "007", "a-1", "a_1"):
        place_people(bare_movie(labelled, 1, name))
    label(cast.admin, WALK)
    files = exported(tmp_path / "whole")
    monkeypatch.setattr(snapshot, "PIECE_KEYFRAMES", 2)

    assert [row.split(",")[0] for row in lines(files["train.csv"])[:6]] == [
        "007",
        "Z",
        "a-1",
        "a_1",
        "b",
        "hall",
    ]
    assert exported(tmp_path / "pieces") == files


def test_the_shell_the_api_and_the_page_give_the_same_files(labelled, cast, client, tmp_path):
    tercet("export", tmp_path / "out.zip")
    token = {"Authorization": f"Bearer {create_api_token(cast.researcher.user, 'script')}"}
    from_api = client.get("/api/projects/lab/exports/ava.zip", headers={**token, "Accept": "application/zip"})
    from_page = cast.researcher.client.get("/p/lab/export/download?format=ava&release=&split=")

    assert from_api.streaming and from_api["Tercet-Contents"].startswith("8 labels")
    assert from_api.getvalue() == (tmp_path / "out.zip").read_bytes()
    assert unzipped(from_page) == exported(tmp_path / "out")
    assert lines(client.get("/api/projects/lab/exports/ava.csv?split=val", headers=token).getvalue()) == VAL


def test_one_csv_file_holds_one_split(labelled, tmp_path):
    out = tmp_path / "deep/labels.csv"
    assert "Choose from: train, val" in tercet("export", out, fails=True).stderr
    assert "no movies in the test split" in tercet("export", out, "--split", "test", fails=True).stderr

    tercet("export", out, "--split", "val")

    assert read_folder(out.parent) == {"labels.csv": "".join(f"{row}\n" for row in VAL).encode()}


def test_only_researchers_and_admins_of_the_project_may_export(labelled, cast, client):
    stranger = Person(create_project("other"), "stranger", "researcher")
    reviewer = Person(labelled, "reviewer", "reviewer")
    api = [
        "/api/projects/lab/exports",
        "/api/projects/lab/exports/ava.zip",
        "/api/projects/lab/exports/votes.zip",
    ]
    for url in [*api, "/p/lab/export/", "/p/lab/export/download?format=ava"]:
        people = (cast.admin, cast.researcher, cast.annotators[0], reviewer, stranger)
        assert [person.client.get(url).status_code for person in people] == [200, 200, 403, 403, 404], url
        assert client.get(url).status_code == (401 if url in api else 302)


def test_a_download_that_cannot_be_made_says_why(labelled, cast):
    get = cast.researcher.client.get
    for query, cause in [("release=v9", "no release called “v9”"), ("split=dev", "split"), ("", "one split")]:
        response = get(f"/api/projects/lab/exports/ava.csv?{query}")
        assert response.status_code == 400 and cause in response.json()["detail"]
    assert (
        "no movies in the test split" in get("/p/lab/export/download?format=ava&split=test", follow=True).text
    )


def test_exporting_again_replaces_the_earlier_export_and_nothing_else(labelled, tmp_path):
    out = tmp_path / "out"
    exported(out)
    (out / "notes.txt").write_text("mine")
    labelled.movies.update(split="train")

    files = exported(out)

    assert lines(files["train.csv"]) == TRAIN + VAL
    assert not [name for name in files if name.startswith("val")]
    assert files["notes.txt"] == b"mine"


def test_one_format_replaces_another_unless_a_file_is_where_it_needs_a_folder(labelled, tmp_path):
    out = tmp_path / "out"
    exported(out, "--format", "mot")
    (out / "annotations").write_text("mine")
    before = read_folder(out)

    assert "annotations is in the way" in tercet("export", out, "--format", "slowfast", fails=True).stderr
    assert read_folder(out) == before
    assert exported(out).keys() == {path.name for path in out.iterdir()}


@pytest.mark.parametrize("exported_before", [False, True])
def test_a_file_of_the_users_own_is_never_overwritten(labelled, tmp_path, exported_before):
    out = tmp_path / "out"
    exported(out) if exported_before else out.mkdir()
    (out / "val.csv").write_text("edited by hand")
    before = read_folder(out)

    assert "val.csv is in the way" in tercet("export", out, fails=True).stderr
    assert read_folder(out) == before


@pytest.mark.parametrize("name", ["folder", "all.zip", "train.csv"])
def test_a_failure_midway_leaves_what_was_there(labelled, tmp_path, monkeypatch, name):
    def full_disk(batches):
        yield b"half a row"
        raise OSError("No space left on device")

    out = tmp_path / "out"
    tercet("export", out / name, "--split", "train")
    before = read_folder(out), set(out.rglob("*"))
    monkeypatch.setattr("releases.exports.ava.write_ava", full_disk)

    for target in (name, f"new-{name}"):
        assert "No space left" in tercet("export", out / target, "--split", "train", fails=True).stderr

    assert (read_folder(out), set(out.rglob("*"))) == before


@pytest.mark.django_db(transaction=True)
def test_an_export_is_of_one_instant_and_holds_up_no_save(labelled, cast, tmp_path, monkeypatch):
    place_people(bare_movie(labelled, 1, "late", split="test"))
    read_piece, saved = snapshot._ground_truth, []

    def annotate():
        saved.append(cast.admin.do(WALK))
        connection.close()

    def read_while_someone_works(*arguments):
        if not saved:
            annotator = threading.Thread(target=annotate)
            annotator.start()
            annotator.join(120)
            assert saved, "the save was held up"
        return read_piece(*arguments)

    monkeypatch.setattr(snapshot, "_ground_truth", read_while_someone_works)

    during, after = exported(tmp_path / "during"), exported(tmp_path / "after")

    assert (during["test.csv"], lines(during["test_excluded_timestamps.csv"])) == (b"", ["late,0000"])
    assert lines(after["test.csv"]) == ["late,0000,0.100,0.100,0.400,0.900,14,0"]


def test_kinetics_style_has_seven_columns_and_rows_for_empty_keyframes(labelled, tmp_path):
    rows = lines(exported(tmp_path / "out", "--format", "kinetics")["train.csv"])

    assert rows[3:6] == [
        "hall,0.000000,0.600,0.100,0.900,0.900,79",
        "hall,1.000000",
        "hall,2.000000,0.123,0.000,0.500,1.000,12",
    ]


@pytest.mark.parametrize("name", ["yolo.zip", "budget.xlsx"])
def test_an_unknown_format_is_answered_with_those_that_there_are(project, cast, name):
    response = cast.researcher.client.get(f"/api/projects/lab/exports/{name}")

    assert response.status_code == 404 and "ava, kinetics" in response.json()["detail"]


def test_only_admins_get_the_notes_in_raw_votes(project, cast):
    place_people(bare_movie(project, 1))
    person = cast.annotators[0]
    person.send(person.next(), {"yes": [STAND], "other": True, "note": "juggles, as I told you"})

    for path in ("/api/projects/lab/exports/votes.zip", "/p/lab/export/download?format=votes"):
        for reader in (cast.admin, cast.researcher):
            _, vote = lines(unzipped(reader.client.get(path))["train_votes.csv"])
            assert ("juggles" in vote) == (reader is cast.admin)
