"""Imports whose videos have not arrived."""

import shutil
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from annotation.models import Round
from pipeline.recount import ask_again
from projects.models import Project
from quality.totals import project_counts, site_counts
from tercet.cli import main
from tests.releases.helpers import exported, lines, read_folder, tercet
from tests.releases.imports import LEFT, RIGHT, WALKING, imported, links, refusal, table, written
from tests.support.scenes import bare_movie, drain, place_people, truth, use_preset

OWN_MAP = """label {
  name: "groom"
  label_id: 0
  label_type: "hands"
}
label {
  name: "rest"
  label_id: 9
  label_type: PERSON_MOVEMENT
}
"""


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_ava_rows_become_ground_truth_with_their_person_ids_and_links(project, tmp_path):
    rows = [
        f"-5KQ,0902,{LEFT},12,7",
        f"-5KQ,0902,{LEFT},79,7",
        f"-5KQ,0903,{LEFT},12,7",
        f"007,0005,{RIGHT},1,0",
    ]

    report = imported(written(tmp_path, "ava.csv", rows), "--split", "val")

    assert (report["new_movies"], report["boxes"], report["labels"]) == ({"val": 2}, 3, 4)
    assert table(tmp_path, "val.csv") == rows
    assert links() == [(903_000, 7)]
    assert not Round.objects.exists()
    assert site_counts()["jobs"] == {"queued": 0, "running": 0, "failed": 0}


def test_keyframes_closer_than_the_interval_still_give_links(project, tmp_path):
    imported(written(tmp_path, "a.csv", [f"hall,{second},{LEFT},14,7" for second in (0, 0.5, 1, 1.5, 2)]))

    assert links() == [(1000, 7), (1500, 7), (2000, 7)]


def test_a_label_map_that_clashes_says_how_to_make_it_the_vocabulary(project, tmp_path):
    assert "choose map.pbtxt as the vocabulary's file" in refusal(written(tmp_path, "map.pbtxt", OWN_MAP))


def test_a_preview_says_what_the_import_then_does_and_changes_nothing(db, tmp_path):
    files = written(tmp_path, "a.csv", [f"cage,1,{LEFT},0,1"]), written(tmp_path, "map.pbtxt", OWN_MAP)

    text = tercet("import", *files, "--preview").stdout
    preview = imported(*files, "--preview")

    assert "Would import into lab:\n  a new project\n  2 new actions: 'groom', 'rest'" in text
    assert not Project.with_hidden.exists()
    assert imported(*files) == preview
    assert list(Project.objects.get().labels.values_list("number", "name")) == [(0, "groom"), (9, "rest")]


def test_the_same_labels_again_change_nothing_even_from_another_kind_of_file(project, tmp_path):
    imported(written(tmp_path, "a.csv", WALKING))
    before = site_counts()
    kinetics = [f"hall,{second}.000000,0.1,0.1,0.4000001,0.9,14" for second in (2, 0, 1)]

    for again in (
        [tmp_path / "a.csv"],
        [written(tmp_path, "b.csv", kinetics)],
        [tmp_path / "a.csv", "--proposals"],
    ):
        assert imported(*again)["unchanged"] == 3

    assert site_counts() == before
    assert table(tmp_path) == WALKING


def test_a_later_file_may_add_to_an_earlier_import_but_overwrites_it_only_if_asked(project, tmp_path):
    imported(written(tmp_path, "a.csv", WALKING))
    later = [WALKING[0], f"hall,0000,{LEFT},17,7", f"hall,0001,{LEFT},12,7"]

    report = imported(written(tmp_path, "b.csv", later))
    assert (report["replaced_keyframes"], report["conflicting"]) == (1, 1)
    assert truth() == {0: [14, 17], 1: [14], 2: [14]}

    assert imported(tmp_path / "b.csv", "--replace")["replaced_keyframes"] == 1
    assert table(tmp_path) == [*later, WALKING[2]]
    assert links() == [(1000, 7), (2000, 7)]


@pytest.mark.parametrize("format_name", ["ava", "kinetics"])
@pytest.mark.parametrize("target", ["out", "out.zip"])
def test_an_export_imported_into_an_empty_project_exports_the_same_bytes(db, tmp_path, format_name, target):
    files = {
        "label_map.pbtxt": OWN_MAP,
        "train.csv": [f"b,0001,{LEFT},0,4", f"b,0001,{LEFT},9,4", f"a,13.006000,{RIGHT},9,0"],
        "train_unlabelled_people.csv": [f"b,0001,{RIGHT},,5", f"b,0002,{RIGHT},,5"],
        "train_empty_keyframes.csv": ["b,0003"],
        "train_excluded_timestamps.csv": ["b,0004"],
        "val_empty_keyframes.csv": ["nobody,0000"],
        "test_excluded_timestamps.csv": ["unfinished,0000"],
    }
    imported(*(written(tmp_path / "in", name, rows) for name, rows in files.items()))
    first = exported(tmp_path / "out", "--format", format_name)
    tercet("export", tmp_path / "out.zip", "--format", format_name)

    run("import", tmp_path / target, "--project", "copy")
    run("export", tmp_path / "again", "--project", "copy", "--format", format_name)

    assert read_folder(tmp_path / "again") == first
    assert first["label_map.pbtxt"].decode() == OWN_MAP
    for name in (
        "train_unlabelled_people.csv",
        "train_excluded_timestamps.csv",
        "test_excluded_timestamps.csv",
    ):
        assert lines(first[name]) == files[name]


def test_importing_a_projects_own_export_leaves_its_unfinished_keyframes_in_the_queue(
    labelled, cast, tmp_path
):
    place_people(bare_movie(labelled, 2, "new"), stage="boxes")
    first = exported(tmp_path / "out")

    assert "Nothing to import" in tercet("import", tmp_path / "out").stdout

    assert exported(tmp_path / "out") == first
    assert len(cast.admin.next()["items"]) == 2


def test_recounts_keep_imported_truth_and_people_who_have_no_label(project, tmp_path):
    unlabelled = written(tmp_path, "train_unlabelled_people.csv", [f"hall,0001,{RIGHT},,8"])
    imported(written(tmp_path, "train.csv", [f"hall,0001,{LEFT},17,7"]), unlabelled)
    first = exported(tmp_path / "out")

    use_preset(project, "paper")
    assert exported(tmp_path / "out") == first

    ask_again(project.labels.get(number=79), project.movies.all())
    drain("labels")
    assert truth() == {1: [17]}


def test_boxes_without_labels_and_proposals_are_not_exported(project, tmp_path):
    imported(written(tmp_path, "boxes.csv", [f"hall,0,{LEFT},,1", f"hall,0,{RIGHT},12,2"]))
    imported(written(tmp_path, "guesses.csv", [f"hall,1,{LEFT},12,1"]), "--proposals")

    assert table(tmp_path) == []
    assert table(tmp_path, "train_excluded_timestamps.csv") == ["hall,0000", "hall,0001"]


def test_exclusions_hold_whether_they_come_before_or_after_the_labels(project, tmp_path):
    imported(written(tmp_path, "before.csv", ["hall,0000"]))
    imported(written(tmp_path, "labels.csv", WALKING), "--split", "val")
    assert imported(written(tmp_path, "after.csv", ["hall,0002"]))["excluded_keyframes"] == 1

    assert table(tmp_path, "val.csv") == [WALKING[1]]


def test_an_id_that_two_people_share_on_a_keyframe_stays_with_one(project, tmp_path):
    report = imported(written(tmp_path, "a.csv", [*WALKING, f"hall,0001,{RIGHT},12,7", f"b,0,{LEFT},1,0"]))

    assert "Unlinked 1 box" in report["notes"][0]
    assert f"hall,0001,{RIGHT},12,8" in table(tmp_path)


def test_a_label_map_adds_to_the_vocabulary_that_the_labels_then_use(project, tmp_path):
    labels = written(tmp_path, "a.csv", [f"hall,0000,{LEFT},12,0", f"hall,0000,{LEFT},90,0"])
    names = written(tmp_path, "map.pbtxt", 'item { name: "Stand" id: 12 } item { name: "juggle" id: 90 }')

    assert imported(labels, names)["new_labels"] == ["juggle"]

    assert truth() == {0: [12, 90]}
    assert project.labels.get(number=90).group.project == project


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"z,1,{LEFT},12,0\nz,2,{LEFT},81,0\na,1,{LEFT},99,0", "bad.txt, line 2: the action id 81 is not in"),
        ('item { name: "groom" id: 12 }', "'groom' as id 12, but the vocabulary has 'stand' as id 12"),
        ('item { name: "stand" id: 99 }', "'stand' as id 99, but the vocabulary has 'stand' as id 12"),
        (f'item {{ name: "{"x" * 201}" id: 99 }}', "1 to 200 characters"),
        (f"a b,1,{LEFT},12,0\na+b,1,{LEFT},12,0", "would both be the movie 'a_b'"),
        (f"a,9000000,{LEFT},12,0", "line 1: second 9,000,000 is past 48 hours"),
        (f"a,1,{LEFT},12,0.02", "holds a model's scores"),
        ("1,5,20,10,80,40,1,1,1", "Add the movie first"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--preview"]])
def test_one_bad_file_stops_the_whole_import(project, tmp_path, text, cause, options):
    assert cause in refusal(
        written(tmp_path, "good.csv", WALKING), written(tmp_path, "bad.txt", text), *options
    )


def test_a_movie_is_never_in_two_splits(project, tmp_path):
    train, val = (written(tmp_path, name, WALKING) for name in ("train.csv", "val.csv"))
    assert "val.csv puts 'hall' in val, but another file has it in train" in refusal(train, val)

    imported(train)
    assert "already in use in the train split" in refusal(val)


def test_too_much_for_movies_in_use_is_refused_before_anything_is_staged(project, tmp_path, monkeypatch):
    monkeypatch.setattr("releases.imports.plan.MOST_JOINING", 5)
    imported(written(tmp_path, "new.csv", WALKING))

    more = written(tmp_path, "more.csv", [row.replace(",000", ",001") for row in WALKING])
    assert "Import the files in parts" in refusal(more)


def test_bad_archives_are_refused(project, tmp_path, monkeypatch):
    assert "is not a zip archive" in refusal(written(tmp_path, "a.zip", WALKING))
    with ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("photo.jpg", "")
    assert "b.zip holds no file that can be imported" in refusal(tmp_path / "b.zip")

    monkeypatch.setattr("releases.imports.sources.MOST_GIGABYTES", 0)
    written(tmp_path / "folder", "a.csv", WALKING)
    assert "unpacks to more than" in refusal(shutil.make_archive(tmp_path / "c", "zip", tmp_path / "folder"))


def test_avas_own_files_and_home_made_ones_import_whole(project, test_data, tmp_path):
    ava = test_data / "ava"
    files = [
        *ava.glob("*.pbtxt"),
        ava / "slowfast_1video_gt.csv",
        ava / "ava_val_excluded_timestamps_v2.2.csv",
    ]
    files += (test_data / "custom").glob("*.csv")

    report = imported(*files)

    assert report["new_labels"] == []
    tables = [file for file in files if file.suffix == ".csv" and "excluded" not in file.name]
    distinct = {tuple(row.split(",")[:7]) for file in tables for row in file.read_text().split()}
    assert report["labels"] == project_counts(project)["labels"] == len(distinct)


def test_two_people_who_share_a_box_for_a_moment_stay_two(project, tmp_path):
    second = [f"hall,000{time},{box},12,8" for time, box in enumerate([RIGHT, LEFT, RIGHT])]
    path = written(
        tmp_path, "train.csv", [*WALKING, *second, f"yard,0000,{LEFT},12,1", f"yard,0000,{LEFT},80,2"]
    )

    imported(path)

    assert table(tmp_path) == [
        *(row for pair in zip(WALKING, second, strict=True) for row in pair),
        *(f"yard,0000,{LEFT},{label},1" for label in (12, 80)),
    ]
    assert imported(path)["keyframes"] == 0
