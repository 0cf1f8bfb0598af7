import json

import pytest
from django.core.files.storage import default_storage

from annotation.models import SetAside
from consensus.models import Truth
from detection.models import Box
from movies.models import Movie
from projects.models import Label
from projects.new_project import create_project
from projects.vocabulary import NewLabel, add_labels
from releases.dataset import open_dataset
from releases.exports.catalogue import FORMATS
from releases.freeze import freeze_now
from tests.releases.helpers import exported, label, lines, tercet, unzipped
from tests.support.scenes import SIT, STAND, TALK, WALK, Person, bare_movie, drain, place_people, use_preset

API = "/api/projects/lab/releases"


def test_a_release_exports_the_same_bytes_whatever_happens_to_the_project(labelled, cast, settings):
    def everything():
        get = cast.researcher.client.get
        frozen = [name for name in FORMATS if name not in ("coco", "torch", "mot", "cvat")]  # need footage
        return [get(f"/api/projects/lab/exports/{name}.zip?release=v1").getvalue() for name in frozen]

    freeze_now(labelled, "v1")
    before = everything()

    Truth.objects.filter(label__number=TALK).delete()
    Label.objects.filter(number=STAND).update(name="loiter")
    add_labels(labelled, [NewLabel("juggle")])
    Movie.objects.filter(name="hall").update(name="lobby", split="test")
    Movie.objects.filter(name="yard").delete()
    SetAside.objects.create(project=labelled, user=cast.admin.user)
    labelled.name = "Renamed"
    use_preset(labelled, "paper")
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "rotated"

    assert all(data.startswith(b"PK") for data in before)
    assert everything() == before


def test_a_release_holds_what_the_project_exported_then_and_a_data_sheet(labelled, tmp_path):
    notes = "Filmed <b>with consent</b>.\n# Not a heading"
    digest = tercet("release", "freeze", "v1.0", "--notes", notes).stdout.strip()

    live, frozen = exported(tmp_path / "live"), exported(tmp_path / "frozen", "--release", "v1.0")

    assert frozen.keys() - live.keys() == {"datasheet.md", "benchmark_classes.pbtxt"}
    assert all(frozen[name] == data for name, data in live.items() if name != "SHA256SUMS")
    sheet = frozen["datasheet.md"].decode()
    assert sheet == tercet("release", "show", "v1.0").stdout
    assert len(digest) == 64 and digest in sheet and digest in tercet("release", "list").stdout
    assert "| training | 1 | 3 | 3 | 6 | 0 |" in sheet and "Solo" in sheet
    assert "Filmed \\<b\\>with consent\\</b\\>.\n\n\\# Not a heading" in sheet


@pytest.mark.parametrize(
    "change",
    [
        lambda: Truth.objects.filter(label__number=TALK).first().delete(),
        lambda: Box.objects.filter(person=5).update(x1=0.12346),
        lambda: Box.objects.filter(person=5).update(person=6),
        lambda: Movie.objects.filter(name="yard").update(split="test"),
        lambda: Label.objects.filter(number=WALK).update(name="stroll"),
    ],
)
def test_the_hash_changes_only_with_the_contents(labelled, change):
    first, again = freeze_now(labelled, "first").sha256, freeze_now(labelled, "again", "Other notes").sha256
    change()

    assert first == again != freeze_now(labelled, "changed").sha256


def test_a_name_is_used_once_and_a_release_cannot_be_changed(labelled, cast):
    release = freeze_now(labelled, "v1")

    assert "already a release" in tercet("release", "freeze", "V1", fails=True).stderr
    for fields in ({"name": "v1"}, {"name": "../v2"}, {"name": "v" * 51}, {"name": "v2", "min_examples": 0}):
        assert cast.researcher.post("releases", **fields).status_code == 400
    for method in ("PUT", "PATCH", "DELETE"):
        assert cast.admin.client.generic(method, f"{API}/v1").status_code == 405
    assert list(labelled.releases.values_list("name", "sha256")) == [("v1", release.sha256)]


def test_the_api_hands_freezing_to_a_worker(labelled, cast):
    get = cast.researcher.client.get

    response = cast.researcher.post("releases", name="v1", min_examples=3)

    assert (response.status_code, response.json()["state"]) == (202, "freezing")
    assert "not frozen yet" in get("/api/projects/lab/exports/ava.zip?release=v1").json()["detail"]
    drain("labels")
    release = get(f"{API}/v1").json()
    assert (release["state"], release["summary"]["splits"]["train"]["labels"]) == ("frozen", 6)
    assert len(lines(unzipped(get("/api/projects/lab/exports/ava.zip?release=v1"))["val.csv"])) == 2
    assert release["sha256"] in get(f"{API}/v1/datasheet").text


def test_a_release_that_failed_says_why_and_frees_its_name(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    assert "nothing to release" in tercet("release", "freeze", "v0", fails=True).stderr
    cast.researcher.post("releases", name="v1")
    drain("labels")

    (failed,) = cast.researcher.client.get(API).json()["results"]
    assert failed["state"] == "failed" and "nothing to release" in failed["error"]
    assert "nothing to release" in cast.researcher.client.get("/p/lab/export/releases/v1/").text

    label(cast.admin, STAND)
    cast.researcher.post("releases", name="v1")
    drain("labels")
    assert [entry["state"] for entry in json.loads(tercet("release", "list", "--json").stdout)] == ["frozen"]


def test_benchmark_classes_have_enough_examples_in_both_validation_and_test(labelled, cast, tmp_path):
    def scored(name, min_examples):
        with open_dataset(labelled, freeze_now(labelled, name, min_examples=min_examples)) as dataset:
            return list(dataset.benchmark_classes), " ".join(dataset.summary["warnings"])

    classes, warnings = scored("untested", 1)
    assert len(classes) == 80 and "There is no test split, so all classes are scored." in warnings
    assert "Missing from the training split: sit." in warnings
    assert "Missing from the validation split: stand; talk to" in warnings

    place_people(bare_movie(labelled, 3, "park", split="test"))
    label(cast.admin, SIT, TALK)
    classes, warnings = scored("small", 3)
    assert len(classes) == 80 and "No class has 3 examples in both" in warnings
    classes, warnings = scored("enough", 2)
    assert classes == [SIT] and "all classes" not in warnings
    files = exported(tmp_path / "out", "--release", "enough")
    assert files["benchmark_classes.pbtxt"] == b'item {\n  name: "sit"\n  id: 11\n}\n'


def test_comparing_tells_changed_labels_from_nudged_boxes_and_moved_movies(labelled, cast):
    freeze_now(labelled, "v1")
    Truth.objects.filter(box__person=1, label__number=TALK).delete()
    Box.objects.filter(person=5).update(x1=0.13, person=6)
    Movie.objects.filter(name="yard").update(name="garden", split="test")
    Label.objects.filter(number=SIT).update(name="be seated")
    place_people(bare_movie(labelled, 2, "park"))
    label(cast.admin, WALK)
    freeze_now(labelled, "v2")

    found = json.loads(tercet("release", "compare", "v1", "v2", "--json").stdout)

    assert found["labels"] == {"before": 8, "after": 9, "added": 2, "removed": 1}
    assert found["boxes"] == {"before": 5, "after": 7, "added": 2, "removed": 0}
    assert (found["keyframes"]["added"], found["moved_boxes"], found["relinked_boxes"]) == (2, 1, 1)
    assert [(row["id"], row["added"], row["removed"]) for row in found["classes"]] == [
        (WALK, 2, 0),
        (TALK, 0, 1),
    ]
    assert found["changes"] == [
        "Movie park was added to train.",
        "Movie yard was renamed garden.",
        "Movie garden moved from val to test.",
        "Class “sit” was renamed “be seated”.",
    ]
    assert cast.researcher.client.get(f"{API}/v1/changes").json() == found
    assert "labels: 9 to 9 (+0, -0)" in tercet("release", "compare", "v2").stdout


def test_a_box_made_again_in_the_same_place_is_no_change(labelled):
    freeze_now(labelled, "v1")
    box = Box.objects.get(person=5)
    labels = list(box.truth.values("label_id", "source"))
    box.delete()
    box.save()
    Truth.objects.bulk_create(Truth(box=box, **fields) for fields in labels)

    said = tercet("release", "compare", "v1").stdout

    assert "boxes: 5 to 5 (+0, -0)" in said and "labels: 8 to 8 (+0, -0)" in said


def test_a_releases_file_goes_with_its_project(labelled, django_capture_on_commit_callbacks):
    name = freeze_now(labelled, "v1").file_name
    assert default_storage.exists(name)

    with django_capture_on_commit_callbacks(execute=True):
        labelled.movies.all().delete()
        labelled.delete()

    assert not default_storage.exists(name)


def test_a_release_whose_file_is_lost_says_so(labelled, tmp_path):
    default_storage.delete(freeze_now(labelled, "v1").file_name)

    assert "missing or damaged" in tercet("export", tmp_path / "out", "--release", "v1", fails=True).stderr


def test_releases_are_for_the_projects_researchers_and_admins(labelled, cast):
    freeze_now(labelled, "v1")
    stranger = Person(create_project("other"), "stranger", "researcher")
    pages = [f"/p/lab/export/releases/{path}" for path in ("", "v1/", "v1/changes/")]

    for url in [API, f"{API}/v1", f"{API}/v1/datasheet", f"{API}/v1/changes", *pages]:
        people = (cast.researcher, cast.annotators[0], stranger)
        assert [person.client.get(url).status_code for person in people] == [200, 403, 404], url
    assert cast.annotators[0].post("releases", name="v2").status_code == 403
    assert stranger.client.get("/api/projects/other/exports/ava.zip?release=v1").status_code == 400
