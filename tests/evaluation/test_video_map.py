import random

import polars as pl
import pytest

from evaluation.tubes import link_by_overlap
from formats.annotations import BOX
from tests.evaluation.plain_files import LEFT, RIGHT, save, scored, tercet


def video_maps(folder, truths, detections):
    """At 0.2 and 0.5, for each way to link."""
    rows = scored(folder, truths, detections, "--video")["video"]
    return {
        kind: [row["map"] for row in rows if row["linking"] == kind] for kind in ("upper_bound", "linked")
    }


def run(seconds, box, action, last, video="a"):
    return [(video, second, *box, action, last) for second in seconds]


def test_the_truth_itself_scores_one(tmp_path):
    truths = run([1, 2, 4, 5], LEFT, 1, 0) + run([2, 3, 4], RIGHT, 1, 1) + run([1, 2], LEFT, 2, 0, "b")
    detections = [(*row[:7], 0.9) for row in truths]
    assert video_maps(tmp_path, truths, detections) == {"upper_bound": [1, 1], "linked": [1, 1]}


@pytest.mark.parametrize(
    ("seconds", "height", "expected"),
    [(range(2), 1, [1, 1]), (range(2), 0.9, [1, 0]), (range(4), 0.5, [1, 1]), (range(1), 0.7, [0, 0])],
)
def test_tube_iou_is_temporal_iou_times_mean_box_iou(tmp_path, seconds, height, expected):
    maps = video_maps(tmp_path, run(range(4), LEFT, 1, 0), run(seconds, (0, 0, 0.4, height), 1, 0.9))
    assert maps == {"upper_bound": expected, "linked": expected}


def test_true_links_follow_a_person_who_jumps(tmp_path):
    truths = run([1, 3], LEFT, 1, 0) + run([2], RIGHT, 1, 0)
    detections = [(*row[:7], 0.9) for row in truths]
    assert video_maps(tmp_path, truths, detections) == {"upper_bound": [1, 1], "linked": [1, 0]}


def test_the_upper_bound_counts_only_the_labelled_part_of_a_tube(tmp_path):
    truths = run(range(10), LEFT, 1, 0) + run([4], LEFT, 2, 0)
    detections = run(range(10), LEFT, 1, 0.9) + run(range(10), LEFT, 2, 0.9)
    assert video_maps(tmp_path, truths, detections) == {"upper_bound": [1, 1], "linked": [0.5, 0.5]}


@pytest.mark.parametrize("bystander", [[], run([1, 2], RIGHT, 2, 1)])
def test_the_upper_bound_still_counts_false_tubes(tmp_path, bystander):
    truths = run([1, 2], LEFT, 1, 0) + bystander
    detections = run([1, 2], LEFT, 1, 0.5) + run([1, 2], RIGHT, 1, 0.9)
    upper_bound = scored(tmp_path, truths, detections, "--video")["video"][0]
    assert upper_bound["classes"][0]["ap"] == 0.5


def test_the_better_tube_chooses_first_and_takes_the_better_box():
    rows = [
        (1, 0.2, *LEFT),
        (1, 0.9, 0.1, 0, 0.5, 1),
        (2, 0.8, *LEFT),
        (2, 0.3, 0.1, 0, 0.5, 1),
        (2, 1, *RIGHT),
    ]
    detections = pl.DataFrame(rows, ["step", "score", *BOX], orient="row").with_columns(action_id=1)
    assert link_by_overlap(detections)["tube"].to_list() == [0, 1, 1, 0, 4]


def test_truth_without_person_ids_gets_a_message_in_place_of_video_map(tmp_path):
    truth = save(tmp_path / "truth.csv", run([1], LEFT, 1, "1.0000") + run([1], RIGHT, 1, "1.0000"))
    result = tercet("evaluate", truth, truth, "--video")
    assert "needs person ids" in result.stderr
    assert "Video-mAP" not in result.stdout


def test_scoring_a_few_rows_at_a_time_changes_nothing(tmp_path, monkeypatch):
    rng = random.Random(0)
    truths = [row for video in "abcd" for row in run(range(8), LEFT, rng.choice([1, 2]), 0, video)]
    truths += run(range(8), LEFT, 1, "", "no ids")
    detections = [
        (*row[:4], rng.uniform(0.1, 0.6), 1, action, rng.random()) for row in truths for action in (1, 2)
    ]
    whole = scored(tmp_path, truths, detections, "--video", "--actors", "--intervals")

    monkeypatch.setattr("formats.table.BLOCK_BYTES", 500)
    monkeypatch.setattr("evaluation.tubes.BOXES_AT_ONCE", 3)
    for module in ("frame_map", "video_map", "rankings"):
        monkeypatch.setattr(f"evaluation.{module}.ROWS_AT_ONCE", 10)

    assert scored(tmp_path, truths, detections, "--video", "--actors", "--intervals") == whole
    assert 0 < whole["video"][-1]["map"] < 1
