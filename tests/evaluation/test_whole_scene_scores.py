"""Individuals of a whole scene have the same box, so they are matched by person id."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Score
from tests.evaluation.plain_files import save, scored, tercet, tercet_json
from tests.support.scenes import SIT, STAND, drain, use_preset
from tests.support.whole_scenes import label_as, make_whole_scene, scene_movie

HEADER = ["video_id", "timestamp", "x1", "y1", "x2", "y2", "action_id", "score", "person_id"]
WHOLE = (0, 0, 1, 1)


@pytest.fixture
def labelled(project, cast):
    use_preset(make_whole_scene(project, "Mother", "Pup"), "solo")
    movie = scene_movie(project, 3, "cage", split="val")
    label_as(cast.annotators, {"Mother": [SIT], "Pup": [STAND]})
    return movie


def uploaded(admin, tmp_path, rows):
    file = SimpleUploadedFile("found.csv", save(tmp_path / "found.csv", rows).read_bytes())
    admin.client.post("/p/lab/scores/", {"file": file, "split": "val"})
    drain("labels")
    return Score.objects.first()


def detections(*found):
    return [HEADER, *(("cage", second, *WHOLE, *one) for second in range(3) for one in found)]


def test_a_label_counts_only_for_the_individual_who_has_it(labelled, cast, tmp_path):
    right = uploaded(cast.admin, tmp_path, detections((SIT, 0.9, 0), (STAND, 0.8, 1)))
    assert [right.map_all_classes, right.notes] == [1, ["Confidence intervals need at least two movies."]]
    assert "actors" not in right.measures

    swapped = uploaded(cast.admin, tmp_path, detections((SIT, 0.9, 1), (STAND, 0.8, 0)))
    assert swapped.map_all_classes == 0
    alarm = swapped.mistakes.filter(confidence=0.9).first()
    assert (alarm.person, alarm.labels) == (1, [STAND])
    assert "Pup in cage at 0:0" in cast.admin.client.get(f"/p/lab/scores/{swapped.pk}/").text
    cast.admin.client.post(f"/p/lab/scores/mistakes/{alarm.pk}/send/")
    assert cast.admin.next(review=True)["individual"] == "Pup"


def test_a_detection_that_names_nobody_counts_once_for_everyone_whatever_its_box(labelled, cast, tmp_path):
    rows = [("cage", second, 0.1, 0.1, 0.2, 0.2, SIT, 1 - second / 10) for second in range(3)] * 2

    score = uploaded(cast.admin, tmp_path, rows)

    assert score.mistakes.exclude(confidence=None).count() == 3  # once each, for Pup
    assert not score.mistakes.filter(confidence=None, action_id=SIT).exists()
    assert "6 detections name no individual" in score.notes[0]
    assert "No detection's person id" in uploaded(cast.admin, tmp_path, detections((SIT, 0.9, 7))).mismatch


def test_exported_files_are_scored_and_counted_by_individual(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("tercet.processes.startup.open_database", lambda: None)
    assert tercet("export", tmp_path / "val.csv", "--project", "lab", "--split", "val").exit_code == 0
    found = save(tmp_path / "found.csv", detections((SIT, 0.9, 0), (STAND, 0.8, 0)))

    scores = tercet_json("evaluate", tmp_path / "val.csv", found, "--video")
    figures = tercet_json("stats", tmp_path / "val.csv")

    assert [scores["map"], *(row["map"] for row in scores["video"])] == [0.5] * 5
    assert (figures["boxes"], figures["tracklets"]) == (6, 2)


def test_each_individual_has_fifty_places_of_their_own(tmp_path):
    pairs = [(label, person) for person in range(3) for label in range(1, 31)]
    truths = [("cage", 1, *WHOLE, *pair) for pair in pairs]
    found = [HEADER, *(("cage", 1, *WHOLE, label, 0.5, person) for label, person in pairs)]
    assert scored(tmp_path, truths, found)["map"] == 1
