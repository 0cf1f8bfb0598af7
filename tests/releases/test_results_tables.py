import csv
import io
import json
from zipfile import ZipFile

import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from detection.models import Individual
from movies.models import Keyframe, Movie
from pipeline.reopen import set_status
from projects.models import Project
from tests.releases.helpers import exported, label, tercet
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, bare_movie, place_people, use_preset
from tests.support.whole_scenes import make_whole_scene, scene_movie


@pytest.fixture
def table(tmp_path):
    """Exports a format as CSV, and gives these columns of its rows, or of those with these values."""

    def read(name, columns, *options, **only):
        tercet("export", tmp_path / "out.csv", "--format", name, *options)
        rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
        chosen = (row for row in rows if only.items() <= row.items())
        return [tuple(row[column] for column in columns.split()) for row in chosen]

    return read


def add_label(project, name):
    return project.labels.create(number=81, name=name, group=project.labels.get(number=TALK).group)


def test_bouts_have_names_times_and_what_lies_on_either_side(labelled, table):
    Individual.objects.create(movie=Movie.objects.get(name="hall"), person=5, name="Zoë")

    assert table("bouts", "movie individual start end duration before after", label="stand") == [
        ("hall", "0", "0", "0.5", "0.5", "edge of movie", "out of view"),
        ("hall", "1", "0", "0.5", "0.5", "edge of movie", "out of view"),
        ("hall", "Zoë", "1.5", "2.5", "1", "out of view", "edge of movie"),
    ]
    assert table("table", "split time individual x1 label source", "--split", "val") == [
        ("val", "0", "0", "0.1", "sit", "solo"),
        ("val", "1", "0", "0.1", "sit", "solo"),
    ]


def test_a_budget_has_zeros_for_labels_that_did_not_occur(labelled, table):
    rows = table("budget", "label seconds share bouts seconds_in_view", movie="yard")

    assert len(rows) == 80
    assert {("sit", "1.5", "1", "1", "1.5"), ("stand", "0", "0", "0", "1.5")} <= set(rows)


def test_flagged_time_cuts_a_bout_short_and_an_unsettled_person_hides_nobody_else(project, cast, table):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 5), [LEFT, RIGHT])
    cast.admin.do(WALK)  # one person of the two
    set_status(movie, [2000], Keyframe.Status.FLAGGED)

    assert table("bouts", "label start end cut_short") == [
        ("walk", "0", "1.5", "true"),
        ("walk", "2.5", "4.5", "true"),
    ]
    assert table("budget", "seconds share bouts", label="walk") == [("3.5", "1", "2")]


def test_a_settled_person_counts_where_the_rest_is_left_to_the_assistant(project, cast, table):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 2), [LEFT, RIGHT])
    cast.admin.do(WALK)
    Project.objects.update(assisted=True)
    movie.rounds.update(rank=None)

    assert table("bouts", "label duration") == [("walk", "1.5")]


def test_time_when_a_label_was_not_on_offer_is_in_no_share(labelled, cast, table):
    add_label(labelled, "juggle")
    labelled.labels.filter(number=TALK).update(retired=timezone.now())
    place_people(bare_movie(labelled, 2, "later"))
    label(cast.admin, STAND, 81)

    juggling = table("budget", "movie seconds share bouts", label="juggle", individual="0")
    talking = table("budget", "movie share", label=labelled.labels.get(number=TALK).name, individual="0")

    assert juggling == [("hall", "", "", ""), ("later", "1.5", "1", "1"), ("yard", "", "", "")]
    assert talking == [("hall", "1"), ("later", ""), ("yard", "0")]


def test_boxes_imported_without_ids_are_nobody_in_particular(project, table, tmp_path):
    rows = (f"street,{second},0.1,0.1,0.4,0.9,{SIT}\n" for second in (1, 2, 3))
    (tmp_path / "labels.csv").write_text("".join(rows))
    tercet("import", tmp_path / "labels.csv")

    assert table("table", "individual label") == [("", "sit")] * 3
    assert table("budget", "individual seconds share bouts", label="sit") == [("", "3", "1", "")]
    assert table("bouts", "label") == []
    assert "No person ids link" in tercet("export", tmp_path / "b.csv", "--format", "bouts").output


def test_a_whole_scene_project_names_its_individuals(project, cast, table):
    use_preset(project, "solo")
    make_whole_scene(project, "Mother", "Pup")
    scene_movie(project, 3)
    label(cast.admin, SIT)

    assert table("bouts", "individual label duration") == [("Mother", "sit", "2.5"), ("Pup", "sit", "2.5")]


def test_a_release_freezes_names_and_columns_which_stay_text_in_a_spreadsheet(labelled, table, tmp_path):
    yard = Movie.objects.filter(name="yard")
    plain = tercet("release", "freeze", "plain").stdout
    yard.update(columns={"dose": "-5", "label": "=1+1", "^.*$": "a;b\nc"})
    Individual.objects.create(movie=yard.get(), person=0, name="@Al")
    assert tercet("release", "freeze", "v1").stdout != plain
    changes = tercet("release", "compare", "plain", "v1").output
    assert "columns of movie yard changed" in changes and "individuals in movie yard changed" in changes
    yard.update(columns=None)
    Individual.objects.all().delete()

    columns = "individual label dose movie_label ^.*$"
    assert table("bouts", columns, "--release", "v1", movie="yard") == [
        ("'@Al", "sit", "-5", "'=1+1", "a;b\nc")
    ]
    tercet("export", tmp_path / "out.PARQUET", "--format", "bouts", "--release", "v1")
    last = pl.read_parquet(tmp_path / "out.PARQUET").row(-1, named=True)
    assert (last["individual"], last["movie_label"], last["end"]) == ("@Al", "=1+1", 1.5)


def test_a_release_of_the_first_version_does_not_pass_off_a_late_label_as_absent(labelled, table):
    add_label(labelled, "juggle")
    tercet("release", "freeze", "v1")
    name = labelled.releases.get().file_name
    with (
        default_storage.open(name) as file,
        ZipFile(file) as new,
        ZipFile(packed := io.BytesIO(), "w") as old,
    ):
        manifest = json.loads(new.read("manifest.json"))
        del manifest["not_asked"]
        for movie in manifest["movies"]:
            del movie["columns"]
        old.writestr("manifest.json", json.dumps(manifest))
        for entry in new.namelist():
            if "/rows/" in entry:
                pl.read_parquet(new.read(entry)).drop("source").write_parquet(rows := io.BytesIO())
                old.writestr(entry, rows.getvalue())
    default_storage.save(name, ContentFile(packed.getvalue()))

    rows = table("budget", "label share source", "--release", "v1", movie="yard")

    assert {("juggle", "", ""), ("sit", "1", "solo"), ("stand", "0", "")} <= set(rows)


def test_the_page_the_api_and_a_folder_give_the_same_table(labelled, cast, tmp_path):
    get = cast.researcher.client.get
    text = exported(tmp_path / "out", "--format", "bouts")["bouts.csv"]

    assert get("/api/projects/lab/exports/bouts.csv").getvalue() == text
    assert get("/p/lab/export/download?format=bouts").getvalue() == text
    parquet = get("/p/lab/export/download?format=bouts&suffix=parquet")
    assert "lab-bouts.parquet" in parquet["Content-Disposition"]
    assert pl.read_parquet(parquet.getvalue())["end"].to_list() == pl.read_csv(text)["end"].to_list()


def test_other_kinds_of_file_are_refused(labelled, tmp_path):
    assert ".parquet" in tercet("export", tmp_path / "a.xlsx", "--format", "budget", fails=True).output
    assert "Parquet" in tercet("export", tmp_path / "a.parquet", fails=True).output
    assert not list(tmp_path.glob("a.*"))


@pytest.mark.parametrize("name", ["table", "bouts", "budget"])
def test_with_nothing_settled_a_table_is_its_header(project, name, tmp_path):
    bare_movie(project, 2)

    tercet("export", tmp_path / "out.parquet", "--format", name)

    found = pl.read_parquet(tmp_path / "out.parquet")
    assert found.is_empty() and found.schema["label"] == found.schema["individual"] == pl.String
