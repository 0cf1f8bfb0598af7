"""Files in which some scored boxes have a label and some have none."""

from tests.releases.imports import LEFT, RIGHT, imported, refusal, written

HEADER = "video_id,timestamp,x1,y1,x2,y2"


def test_a_detectors_classes_are_no_ground_truth(project, tmp_path):
    rows = [f"{HEADER},class_name,conf", f"hall,0,{LEFT},person,0.9", f"hall,0,{RIGHT},falling,0.8"]
    path = written(tmp_path, "a.csv", rows)

    assert "Import it as proposals" in refusal(path)
    assert imported(path, "--proposals")["boxes"] == 2


def test_a_person_without_a_label_is_kept_beside_one_who_has_one(project, tmp_path):
    rows = [f"{HEADER},action_id,score", f"hall,0,{LEFT},14,0.9", f"hall,0,{RIGHT},,0.8"]

    assert imported(written(tmp_path, "a.csv", rows))["boxes"] == 2
