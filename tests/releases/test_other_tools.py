"""Work that leaves for FiftyOne or CVAT, or is published."""

import csv
import hashlib
import io
import json
from xml.etree import ElementTree

import av
import pytest
import yaml
from PIL import Image

from annotation.models import Answer
from movies.files import source_name
from movies.models import Keyframe, Movie
from movies.storage.files import media
from pipeline.ingest.intake import add_movie
from projects.models import Project
from releases.freeze import freeze_now
from tests.releases.helpers import exported, label, lines, read_folder, tercet, unzipped
from tests.releases.imports import LEFT, RIGHT, imported, written
from tests.support.scenes import SIT, STAND, TALK, drain, use_preset
from tests.support.videos import make_video
from tests.support.whole_scenes import make_whole_scene, scene_movie

ROWS = [
    f"hall,0000,{LEFT},{STAND},7",
    f"hall,0000,{LEFT},{TALK},7",
    f"hall,0000,{RIGHT},{SIT},9",
    f"hall,0001,0.123,0.100,0.457,0.900,{STAND},7",
    f"hall,0003,{LEFT},{SIT},7",
    f"hall,0004,{LEFT},{SIT},7",
    f"hall,0005,{LEFT},{SIT},7",
]
TERMS = ("--licence", "CC-BY-4.0", "--author", "Family, Given 0000-0000-0000-000X", "--author", "{Lab, #1}")


@pytest.fixture
def filmed(project, tmp_path):
    """Second 2 of `hall` is empty, 6 and 7 are unlabelled, and `yard` has no video."""
    add_movie(project, make_video(tmp_path / "hall.mp4", 8, sound=True))
    drain("media")
    imported(written(tmp_path, "a.csv", [*ROWS, "hall,0002", f"yard,0000,{LEFT},{SIT},0"]))
    return project


def flag(second):
    Keyframe.objects.filter(movie__name="hall", time_ms=second * 1000).update(status="flagged", ready=False)


def packaged(folder, *options):
    tercet("release", "package", "v1", folder, *TERMS, *options)
    return read_folder(folder)


def records(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def test_coco_has_a_box_for_each_label_in_the_stills_pixels_and_no_flagged_still(filmed, cast):
    freeze_now(filmed, "v1")
    flag(4)

    response = cast.researcher.client.get("/api/projects/lab/exports/coco.zip?release=v1")

    files = unzipped(response)
    coco = json.loads(files["train/labels.json"])
    assert "left out 2 keyframes with no still, or flagged" in response["Tercet-Contents"]
    assert [image["timestamp"] for image in coco["images"]] == [0, 1, 2, 3, 5]
    stills = {f"train/data/{image['file_name']}": image for image in coco["images"]}
    assert stills.keys() == {name for name in files if name.endswith(".jpg")}
    for name, image in stills.items():
        assert Image.open(io.BytesIO(files[name])).size == (image["width"], image["height"]) == (160, 96)
    first = [(a["category_id"], a["box_id"], a["person_id"], a["bbox"]) for a in coco["annotations"][:3]]
    left, right = [16, 9.6, 48, 76.8], [96, 9.6, 48, 76.8]
    assert first == [(STAND, 1, 7, left), (TALK, 1, 7, left), (SIT, 2, 9, right)]
    assert {annotation["image_id"] for annotation in coco["annotations"]} == {1, 2, 4, 5}
    assert {"id": SIT, "name": "sit"}.items() <= next(c for c in coco["categories"] if c["id"] == SIT).items()


def test_coco_is_refused_before_it_begins_when_the_stills_are_lost(labelled, cast):
    media.delete(source_name(labelled.movies.get(name="hall").pk))
    assert cast.researcher.client.get("/api/projects/lab/exports/coco.zip").status_code == 400


def test_cvat_tracks_end_at_each_gap_and_import_as_the_same_labels(filmed, tmp_path):
    filmed.labels.filter(number=TALK).update(name='name <"it"> & go')
    Project.objects.update(subject="dog")
    flag(4)

    files = exported(tmp_path / "cvat", "--format", "cvat")

    tracks = ElementTree.fromstring(files["train/hall.xml"]).findall("track")
    shapes = {t.get("id"): [(int(b.get("frame")), int(b.get("outside"))) for b in t] for t in tracks}
    assert shapes == {
        "7": [(0, 0), (10, 0), (11, 1), (30, 0), (31, 1), (50, 0), (51, 1)],
        "9": [(0, 0), (1, 1)],
    }
    assert [attribute.text for attribute in tracks[0][1]] == ["false", "true", "false"]
    Movie.objects.all().delete()
    add_movie(filmed, tmp_path / "hall.mp4")
    imported(tmp_path / "cvat")
    again = exported(tmp_path / "ava")
    assert lines(again["train.csv"]) == [row for row in ROWS if ",0004," not in row]
    assert lines(again["train_empty_keyframes.csv"]) == ["hall,0002"]


def test_a_publication_leaves_out_what_was_flagged_later_and_what_could_identify(filmed, tmp_path):
    Movie.objects.update(columns={"patient": "Private", "light (lux)": "=dim"}, file_name="Private.mp4")
    freeze_now(filmed, "v1")
    flag(4)

    files = packaged(tmp_path / "out", "--column", "light (lux)")

    assert not [name for name, data in files.items() if b"Private" in data or "votes" in name]
    assert records(files["tables/movies.csv"])[0] == {
        "video_id": "hall",
        "split": "train",
        "light_lux_": "'=dim",
    }
    assert b"hall,0004" not in files["train.csv"] and b"hall,0004" in files["train_excluded_timestamps.csv"]
    assert b"since it was frozen: 1 keyframe" in files["README.md"]
    clips = records(files["tables/clips.csv"])
    assert [(float(clip["start"]), float(clip["end"])) for clip in clips] == [(0, 3.5), (4.5, 6.5)]
    for clip, frames in zip(clips, (35, 20), strict=True):
        with av.open(io.BytesIO(files[clip["clip"]])) as video:
            assert not video.streams.audio
            assert len(list(video.decode(video=0))) == frames
    *_, last, unfilmed = records(files["tables/labels.csv"])
    assert (last["clip"], float(last["clip_time"]), unfilmed["clip"]) == (clips[1]["clip"], 0.5, "")
    cited = yaml.safe_load(files["CITATION.cff"])
    person = {
        "family-names": "Family",
        "given-names": "Given",
        "orcid": "https://orcid.org/0000-0000-0000-000X",
    }
    assert (cited["license"], cited["authors"]) == ("CC-BY-4.0", [person, {"name": "Lab, #1"}])
    described = json.loads(files["croissant.json"])
    for table, record_set in zip(described["distribution"], described["recordSet"], strict=False):
        content = files[table["contentUrl"]]
        assert hashlib.sha256(content).hexdigest() == table["sha256"]
        assert [field["name"] for field in record_set["field"]] == list(records(content)[0])

    with av.open(io.BytesIO(packaged(tmp_path / "loud", "--sound")[clips[0]["clip"]])) as video:
        assert video.streams.audio
    imported(tmp_path / "out", "--project", "copy")
    assert exported(tmp_path / "copy", "--project", "copy")["train.csv"] == files["train.csv"]


def test_a_release_whose_movies_are_gone_is_published_as_labels_without_notes(labelled, cast, tmp_path):
    for pk, body in Answer.objects.values_list("pk", "body"):
        Answer.objects.filter(pk=pk).update(body=body | {"note": "Private"})
    freeze_now(labelled, "v1")
    assert b"Private" in exported(tmp_path, "--format", "votes", "--release", "v1")["train_votes.csv"]
    Movie.objects.all().delete()

    address = "/api/projects/lab/releases/v1/publication.zip?licence=CC0-1.0&author=Lab"
    files = unzipped(cast.researcher.client.get(address))

    assert not [name for name, data in files.items() if b"Private" in data]
    assert b"without footage on 5 keyframes" in files["README.md"]
    assert len(records(files["tables/labels.csv"])) == 9 and b"mp4" not in files["croissant.json"]


def test_a_publication_needs_a_listed_licence_and_clear_authors(labelled, cast):
    freeze_now(labelled, "v1")
    refusals = {
        "author=Lab": "licence",
        "licence=MIT&author=Lab": "licence",
        "licence=CC0-1.0": "author",
        "licence=CC0-1.0&author=A, B, C": "is not one author",
        "licence=CC0-1.0&author=Lab&url=here": "https://",
        "licence=CC0-1.0&author=Lab&column=age": "has no column",
        "licence=CC0-1.0&author=Lab&model_labels=true": "no labels by the assistant",
    }
    for query, cause in refusals.items():
        response = cast.researcher.client.get(f"/api/projects/lab/releases/v1/publication.zip?{query}")
        assert response.status_code == 400 and cause in response.content.decode(), query


def test_a_publication_names_a_scenes_individuals_only_when_asked(project, cast, tmp_path):
    use_preset(project, "solo")
    scene_movie(make_whole_scene(project, "Mother", "Pup"), 2)
    label(cast.admin, STAND)
    freeze_now(project, "v1")

    assert not any(b"Mother" in data for data in packaged(tmp_path / "out", "--labels-only").values())
    assert b"0 is Mother" in packaged(tmp_path / "out", "--labels-only", "--names")["datasheet.md"]
