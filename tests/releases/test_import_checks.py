"""What an import leaves for people to check: a detector's boxes, and labels that exceed a limit."""

import shutil

import pytest

from core.boxes import MOST_BOXES
from detection.models import Box
from tests.releases.helpers import exported
from tests.releases.imports import LEFT, RIGHT, WALKING, imported, refusal, table, written
from tests.support.scenes import (
    STAND,
    WALK,
    bare_movie,
    cut_movie,
    drain,
    truth,
    use_preset,
    with_blank_video,
)
from tests.support.videos import make_video

TRACKED = [
    "video_id,timestamp,x1,y1,x2,y2,score,person_id",
    *(f"hall,{second},{LEFT},0.9,7" for second in (0, 1)),
    *(f"hall,{second},{RIGHT},0.06,8" for second in (0, 1, 2)),
]


@pytest.fixture(params=["video first", "labels first"])
def bring(request, project, tmp_path):
    def bring(rows, *options):
        video = make_video(tmp_path / "hall.mp4", 3)
        if request.param == "video first":
            cut_movie(project, video)
        report = imported(written(tmp_path, "a.csv", rows), *options)
        if request.param == "labels first":
            cut_movie(project, video)
        drain("media")
        return report

    return bring


def test_a_trackers_strong_boxes_and_their_links_are_checked_before_they_are_labelled(
    project, cast, bring, tmp_path
):
    use_preset(project, "solo")

    report = bring(TRACKED)

    assert (report["boxes"], report["keyframes_to_check"]) == (2, 2)
    assert report["notes"] == ["a.csv: Left out 3 boxes scored under 0.5."]
    assert imported(tmp_path / "a.csv")["unchanged"] == 2
    assert [len(item["boxes"]) for item in cast.admin.do(expect="boxes")["items"]] == [1, 1]
    cast.admin.do(expect="links")
    cast.admin.do(WALK, expect="propose")
    assert table(tmp_path) == WALKING[:2]


def test_a_models_labels_are_verified_once_its_boxes_have_been_checked(cast, bring):
    bring([f"hall,0.5,{LEFT},14,0.8", f"hall,0.5,{LEFT},12,0.1"], "--proposals")

    cast.annotators[0].do(expect="boxes")
    assert cast.annotators[0].do(WALK, expect="verify")["items"][0]["candidates"] == [WALK]


def test_the_least_score_can_be_changed(project, tmp_path):
    assert imported(written(tmp_path, "a.csv", TRACKED), "--setting", "least-score=0.05")["boxes"] == 5


def test_weak_boxes_are_left_out_where_scores_are_in_percent(project, tmp_path):
    path = written(tmp_path, "a.csv", [TRACKED[0], f"hall,0,{LEFT},90,7", f"hall,0,{RIGHT},6,8"])

    assert "should be from 0 to 1" in refusal(path, "--setting", "least-score=50")
    assert imported(path)["boxes"] == 1
    assert Box.objects.get().score == 0.9


@pytest.mark.parametrize("order", [["a.csv b.csv"], ["a.csv", "b.csv"], ["b.csv", "a.csv"]])
def test_a_detectors_boxes_never_join_or_displace_ground_truth(project, tmp_path, order):
    written(tmp_path, "a.csv", WALKING)
    written(tmp_path, "b.csv", [f"hall,0,{box},,0.9" for box in (LEFT, RIGHT)])

    for names in order:
        imported(*(tmp_path / name for name in names.split()))

    assert (table(tmp_path), Box.objects.present().count()) == (WALKING, 3)


def test_one_id_for_everybody_is_neither_an_id_nor_a_score(project, tmp_path):
    unlinked = written(tmp_path, "a.csv", [f"yard,0,{box},12,0" for box in (LEFT, RIGHT)])

    assert imported(unlinked, written(tmp_path, "b.csv", WALKING))["labels"] == 5
    assert table(tmp_path)[:3] == WALKING


def test_our_own_bundles_proposals_return_to_their_movies_times(project, cast, tmp_path):
    cut_movie(project, make_video(tmp_path / "hall.mp4", 3, size=(64, 48)))
    imported(written(tmp_path, "a.csv", WALKING[1:]))
    exported(tmp_path / "bundle", "--format", "mmaction2")
    project.movies.all().delete()

    assert "is a trainer's bundle" in refusal(tmp_path / "bundle")
    imported(tmp_path / "bundle/annotations/train_proposals.pkl")

    boxes = Box.objects.order_by("time_ms").values_list("movie__name", "time_ms", "x2", "confirmed")
    assert list(boxes) == [("hall", 1000, 0.4, False), ("hall", 2000, 0.4, False)]


def test_cvats_mot_zip_names_its_classes(project, tmp_path):
    with_blank_video(bare_movie(project, 1, "hall"))
    written(tmp_path, "task/gt/labels.txt", ["car", "person", "walk"])
    written(tmp_path, "task/gt/gt.txt", [f"1,{kind},{64 * kind},36,64,72,1,{kind},1.0" for kind in (1, 2, 3)])

    report = imported(shutil.make_archive(tmp_path / "task", "zip", tmp_path / "task"), "--movie", "hall")

    assert (report["new_labels"], truth()) == ([], {0: [WALK]})
    assert sorted(Box.objects.values_list("person", flat=True)) == [2, 3]


def test_labels_that_exceed_a_limit_go_to_a_reviewer(cast, bring, tmp_path):
    report = bring([*WALKING, f"hall,1,{LEFT},{STAND},7"])

    assert report["people_to_review"] == 1
    assert table(tmp_path) == [WALKING[0], WALKING[2]]
    assert [item["time"] for item in cast.admin.do(WALK, review=True, expect="review")["items"]] == [1000]
    assert table(tmp_path) == WALKING


def test_a_keyframe_imports_as_many_people_as_can_be_confirmed(project, cast, tmp_path):
    bare_movie(project, 1, "hall")
    rows = [f"hall,0,{n / 1000},0.1,{n / 1000 + 0.1},0.9,,0.9" for n in range(MOST_BOXES + 1)]

    assert "301 people on 'hall' at 0 s" in refusal(written(tmp_path, "a.csv", rows))

    imported(written(tmp_path, "a.csv", rows[1:]))
    assert len(cast.admin.do(expect="boxes")["items"][0]["boxes"]) == MOST_BOXES
