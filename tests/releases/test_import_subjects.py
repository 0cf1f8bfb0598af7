"""An import keeps the boxes of the project's own subject."""

import pytest

from detection.models import Box
from tests.formats.test_import_kinds import cvat, track
from tests.releases.helpers import tercet
from tests.releases.imports import WALKING, imported, refusal, written
from tests.support.scenes import bare_movie, with_blank_video


def detections(folder, heading, *classes):
    rows = [f"hall,0,0.{place},0.1,0.9,0.9,{name}" for place, name in enumerate(classes, 1)]
    return written(folder, "found.csv", [f"video,second,x1,y1,x2,y2,{heading}", *rows])


def studying(project, subject):
    project.subject = subject
    project.save()
    return "--project", project.slug


@pytest.mark.parametrize(
    ("subject", "heading", "classes", "kept"),
    [
        ("cow", "class", ["person", "Cattle", "dog", "calf"], [0.2, 0.4]),
        ("hen", "class", ["person", "bird", "duck"], [0.2]),
        ("pig", "label", ["trough", "pig_1"], [0.2]),
        ("pig", "class", ["person"], [0.1]),
        ("nurse", "class", ["person", "cow"], [0.1]),
    ],
)
def test_the_subjects_class_is_kept_and_is_no_action(project, tmp_path, subject, heading, classes, kept):
    report = imported(detections(tmp_path, heading, *classes), *studying(project, subject))
    assert sorted(Box.objects.values_list("x1", flat=True)) == kept and not report["new_labels"]


def test_among_numbered_classes_the_first_is_not_taken_for_a_cow(project, tmp_path):
    with_blank_video(bare_movie(project, 0, "hall"))
    rows = ["frame,x1,y1,x2,y2,cls", "0,0.1,0.1,0.9,0.9,0", "0,0.2,0.1,0.9,0.9,19"]
    file, cows = written(tmp_path, "hall.csv", rows), studying(project, "cow")
    assert "no class that seems to be cows" in refusal(file, *cows)
    imported(file, *cows, "--class", "19=people")
    assert Box.objects.get().x1 == 0.2


def test_a_data_sheet_uses_the_subjects_noun(project, tmp_path):
    cows = studying(project, "cow")
    imported(written(tmp_path, "cows.csv", [*WALKING, "hall,0003"]), *cows)
    tercet("release", "freeze", "v1", *cows)
    assert "Checked, with no cow in view: 1 keyframe." in tercet("release", "show", "v1", *cows).stdout


def test_a_cvat_track_of_a_cow_keeps_its_actions(project, tmp_path):
    with_blank_video(bare_movie(project, 0, "hall"))
    xml = cvat(track("cow", action="graze"), track("person", 'id="1"', 40))
    size = "<original_size><width>200</width><height>100</height></original_size>"
    file = written(tmp_path, "hall.xml", xml.replace("</task>", f"{size}</task>"))
    report = imported(file, *studying(project, "cow"))
    assert (report["boxes"], report["new_labels"]) == (1, ["graze"])
    assert "not cows: 'person'" in report["notes"][0]
