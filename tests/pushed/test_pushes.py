"""An outside model's detections, from the API to the timeline and the assistant's figures."""

import json

import pytest

from consensus.models import Truth
from core.errors import BadInput
from detection.models import Box
from pipeline.individuals import set_kind
from tests.pushed.pushing import HEADER, LEFT, RIGHT, lanes, push
from tests.releases.imports import imported, refusal, written
from tests.support import scenes
from tests.support.assisted import NAMES, Lab
from tests.support.scenes import SIT, STAND, TALK, bare_movie
from tests.support.whole_scenes import make_whole_scene, scene_movie
from training.models import Prediction

ROWS = [
    HEADER,
    *(f"hall,{second},{LEFT},7,0.9,stand,0.8" for second in range(3)),
    f"hall,1,{LEFT},7,0.9,sit,0.2",
    f"hall,1,{RIGHT},8,0.3,sit,0.9",
    f"hall,2,{RIGHT},8,0.7,sit,0.1",
]
STANDING = {(second, 7): [STAND] for second in range(3)}


def test_detections_show_at_any_threshold_and_only_to_researchers(project, cast):
    hall = bare_movie(project, 4, "hall")
    pushed = push(cast.admin, ROWS)

    assert lanes(cast.researcher, pushed, hall) == STANDING | {(2, 8): []}
    weak = {(1, 7): sorted([STAND, SIT]), (1, 8): [SIT], (2, 8): [SIT]}
    assert lanes(cast.researcher, pushed, hall, threshold=0.1) == STANDING | weak
    assert not Truth.objects.exists() and not Box.objects.exists()
    prediction, annotator = pushed["predictions"][0]["id"], cast.annotators[0]
    page = f"/p/lab/movies/{hall.pk}/"
    assert b"Show mine" in cast.researcher.client.get(page).content
    assert b"mine" not in annotator.client.get(page, {"prediction": prediction}).content
    assert annotator.client.get(f"{annotator.api}/predictions/{prediction}/keyframes").status_code == 403

    hall.keyframes.filter(time_ms=2000).update(status="flagged")
    assert {second for second, _ in lanes(cast.admin, pushed, hall)} == {0, 1}


def test_a_name_is_replaced_added_to_and_deleted(project, cast, settings, django_capture_on_commit_callbacks):
    hall, yard = bare_movie(project, 4, "hall"), bare_movie(project, 4, "yard")
    in_yard = [HEADER, f"Yard.mp4,0,{LEFT},1,1,sit,1"]
    with django_capture_on_commit_callbacks(execute=True):
        push(cast.admin, ROWS)
        both = push(cast.admin, in_yard, add=True)
        assert lanes(cast.admin, both, hall)[0, 7] == [STAND] and both["movies"] == 2
        one = push(cast.admin, in_yard)
        assert lanes(cast.admin, one, yard) == {(0, 1): [SIT]} and one["movies"] == 1
        assert project.pushes.count() == Prediction.objects.count() == 1
        assert cast.admin.client.delete(f"{cast.admin.api}/pushes/{one['id']}").status_code == 204
    assert not [file for file in settings.MEDIA_ROOT.rglob("*") if file.is_file()]


def test_an_old_page_deletes_no_later_push_of_that_name(project, cast):
    bare_movie(project, 4, "hall")
    replaced, current = push(cast.admin, ROWS), push(cast.admin, ROWS)

    for pushed, said, left in ((replaced, "deleted or replaced", 1), (current, "Deleted “mine”", 0)):
        page = cast.admin.client.post("/p/lab/train/pushed/", {"delete": pushed["id"]}, follow=True)
        assert said in page.text and project.pushes.count() == left


def test_detections_keep_the_labels_and_the_kind_of_project_that_they_name(project, cast):
    def replace_vocabulary():
        labels = {"labels": [{"name": "dig", "id": STAND}]}
        return cast.admin.client.put(f"{cast.admin.api}/labels", labels, "application/json").status_code

    bare_movie(project, 4, "hall")
    pushed = push(cast.admin, ROWS)
    assert push(cast.admin, [HEADER, f"hall,0,{LEFT},1,1,juggle,1"], "other")["state"] == "failed"

    assert replace_vocabulary() == 400
    with pytest.raises(BadInput, match="it has a pushed model"):
        set_kind(project, whole_scene=True)
    cast.admin.client.delete(f"{cast.admin.api}/pushes/{pushed['id']}")
    assert replace_vocabulary() == 200


def test_bad_input_names_its_cause_and_leaves_the_earlier_push(project, cast):
    hall, _ = bare_movie(project, 4, "hall"), bare_movie(project, 4, "yard")
    project.movies.update(duration_ms=4000)
    good = push(cast.admin, ROWS)
    for row, cause in [
        (f"halls,0,{LEFT},1,1,sit,1", 'corrections={"video": {"halls": "hall"}}.'),
        (f"hall,0,{LEFT},1,1,juggle,1", "has no label"),
        (f'hall,0,{LEFT},1,1,"it\'s\nodd",1', 'corrections={"action": {"it'),
        (f"hall,3,{LEFT},1,1,sit,", "scores some labels"),
        (f"hall,0,{LEFT},1,high,sit,1", "line 8"),
        (f"hall,0,{LEFT},1,1,sit,-3", "scores run from -3"),
        (f"yard,2000,{LEFT},1,1,sit,1", "times are seconds"),
    ]:
        bad = push(cast.admin, [*ROWS, row])
        assert bad["state"] == "failed" and cause in bad["error"], bad
    assert lanes(cast.admin, good, hall)[0, 7] == [STAND] and Prediction.objects.count() == 1
    corrections = json.dumps({"video": {"halls": "hall"}})
    assert push(cast.admin, [HEADER, f"halls,0,{LEFT},1,1,sit,1"], corrections=corrections)["movies"] == 1
    assert project.pushes.count() == 1


def test_every_frame_of_avas_detections_is_sampled_and_linked(project, cast):
    hall = bare_movie(project, 4, "hall")
    rows = [f"hall,{frame / 29.97:.3f},{LEFT},{STAND},0.9" for frame in range(50)]
    rows += [f"hall,1.001,{LEFT},{TALK},0.6", f"hall,1.001,{RIGHT},{TALK},0.1"]

    assert lanes(cast.admin, push(cast.admin, rows), hall) == {(0, 0): [STAND], (1, 0): sorted([STAND, TALK])}


def test_a_whole_scene_needs_no_boxes(project, cast):
    cage = scene_movie(make_whole_scene(project, "Ada", "Bo"), 3, "cage")
    rows = ["movie,second,individual,label,score", "cage,0,bo,sit,0.9", "cage,0,Ada,stand,0.4"]

    assert lanes(cast.admin, push(cast.admin, rows), cage) == {(0, 0): [], (0, 1): [SIT]}
    assert lanes(cast.admin, push(cast.admin, [f"cage,0001,0,0,1,1,{SIT},0.9,1"]), cage) == {(1, 1): [SIT]}
    assert "Ada, Bo" in push(cast.admin, ["second,label", "0,sit"], movie="cage")["error"]


@pytest.mark.parametrize(
    "scores", ["person_score,action,action_score", "conf,action,action_conf", "det_score,action,score"]
)
def test_a_file_with_both_scores_imports_as_proposals(project, tmp_path, scores):
    path = written(tmp_path, "a.csv", [f"movie,second,x1,y1,x2,y2,track_id,{scores}", *ROWS[1:]])

    assert "Import it as proposals" in refusal(path)
    imported(path, "--proposals")
    assert sorted(Box.objects.values_list("time_ms", "person")) == [(0, 7), (1000, 7), (2000, 7), (2000, 8)]
    assert not Truth.objects.exists()


@pytest.mark.parametrize("boxes", [False, True])
def test_pushed_models_are_scored_on_the_assistants_checks(db, settings, tmp_path, monkeypatch, boxes):
    settings.MEDIA_ROOT = tmp_path / "media"
    lab = Lab(monkeypatch, boxes=boxes)
    movie, corners = lab.add(150), ",".join(map(str, scenes.LEFT))

    def rows(shift=0, score=0.4, track=lambda second: 0):
        label = [NAMES[(lab.true_label(movie.pk, second * 1000) - 1 + shift) % 3] for second in range(150)]
        return [HEADER, *(f"{movie},{at},{corners},{track(at)},0.9,{label[at]},{score}" for at in range(150))]

    push(lab.admin, rows(), "right")  # weak, but the best of a group that requires a label
    lab.turn()
    while lab.report()["checks"] < 8:
        assert lab.work(6)
    push(lab.admin, rows(shift=1), "wrong")
    lab.add(8)
    push(lab.admin, [HEADER, f"movie1,0,{corners},0,1,rest,1"], "elsewhere")
    if boxes:
        push(lab.admin, rows(track=lambda second: second), "unlinked")

    report = lab.report()
    models, checks = {model["name"]: model for model in report["pushed_models"]}, report["checks"]
    right, wrong, elsewhere = models["right"], models["wrong"], models["elsewhere"]
    assert right["since_push"] == right["all_checks"] and right["all_checks"]["checks"] == checks
    assert right["all_checks"]["agreement"]["value"] == 1 and right["uncovered_movies"] == 1
    assert right["all_checks"]["assistant"] == pytest.approx(report["agreement"])
    assert wrong["all_checks"]["agreement"]["value"] == 0
    assert wrong["checks_before_push"] == checks and wrong["since_push"]["agreement"] is None
    assert elsewhere["uncovered_checks"] == checks and elsewhere["all_checks"]["agreement"] is None
    if boxes:
        assert models["unlinked"]["all_checks"]["agreement"]["value"] < 0.5
    assert b"answered before the push" in lab.admin.client.get("/p/lab/assistant/").content
