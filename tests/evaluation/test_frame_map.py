import heapq
import random
import subprocess
import sys

import pytest

from evaluation import frame_map
from evaluation.metrics import evaluate
from formats.ava import read_ava
from tests.evaluation.plain_files import LEFT, RIGHT, save, save_label_map, scored, tercet, tercet_json
from tests.evaluation.reference import average_precisions, random_case
from tests.formats.whole_files import read_detections


def evaluated(folder, truths, detections):
    truth, found = save(folder / "truth.csv", truths), save(folder / "detections.csv", detections)
    return evaluate(read_ava(truth), read_detections(found))


@pytest.mark.parametrize("seed", range(20))
def test_scores_equal_a_slow_reference(tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(frame_map, "ROWS_AT_ONCE", 60)
    truths, detections, classes = random_case(seed)
    scores = scored(tmp_path, truths, detections, "--labels", save_label_map(tmp_path / "map", classes))
    expected = average_precisions(truths, detections, classes)
    assert {row["id"]: row["ap"] for row in scores["classes"]} == pytest.approx(expected, abs=1e-12)
    assert scores["map"] == pytest.approx(sum(expected.values()) / len(expected), abs=1e-12)
    assert {"id": 6, "name": "class 6"} in scores["classes_without_truth"]


def test_tied_scores_give_one_result_in_any_order_of_rows(tmp_path):
    truths, detections, _ = random_case(1)
    tied = [(*row[:7], round(row[7])) for row in detections]
    assert scored(tmp_path, truths, tied) == scored(tmp_path, truths[::-1], tied[::-1])


def test_ties_at_the_cap_are_settled_as_a_heap_of_fifty_settles_them(tmp_path):
    rng = random.Random(0)
    rows = [("a", 1, x / 10, 0, 1, 1, action, rng.randrange(4)) for x in range(3) for action in range(1, 41)]
    heap = []
    for row in rows:
        if len(heap) < 50:
            heapq.heappush(heap, (row[7], row[6], row[2]))
        elif row[7] > heap[0][0]:
            heapq.heapreplace(heap, (row[7], row[6], row[2]))
    kept = evaluated(tmp_path, [("a", 1, *LEFT, 1, 0)], rows).ranking.detections
    assert sorted(kept.select("score", "action_id", "x1").rows()) == sorted(heap)


@pytest.mark.parametrize("seed", range(5))
def test_a_keyframe_too_crowded_to_take_at_once_keeps_the_same_fifty(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    truths = [("a", 1, x / 10, 0, 1, 1, rng.randrange(3), x) for x in range(8)]
    rows = [
        ("a", 1, rng.randrange(400) / 500, 0, 1, 1, rng.randrange(3), rng.randrange(1 + 8 * seed))
        for _ in range(1200)
    ]

    def results():
        kept = evaluated(tmp_path, truths, rows).ranking.detections
        return kept.rows(), scored(tmp_path, truths, rows, "--actors")

    whole = results()
    monkeypatch.setattr(frame_map, "ROWS_AT_ONCE", 300)
    assert results() == whole


def test_real_detections_score_as_under_the_official_evaluator_with_a_stable_sort(test_data):
    files = [test_data / "ava" / f"slowfast_1video_{kind}.csv" for kind in ("gt", "det")]
    labels = test_data / "ava/ava_action_list_v2.2_for_activitynet_2019.pbtxt"
    assert tercet_json("evaluate", *files, "--labels", labels)["map"] == pytest.approx(0.280569, abs=1e-6)


def test_an_empty_keyframe_counts_unless_it_is_excluded(tmp_path):
    truths = [("a", "0001", *LEFT, 1, 0), ("a", "2.000000")]
    detections = [("a", 1, *LEFT, 1, 0.5), ("a", 2, *LEFT, 1, 0.9), ("a", 3, *LEFT, 1, 0.9)]
    assert scored(tmp_path, truths, detections)["map"] == 0.5
    excluded = save(tmp_path / "excluded.csv", [("a", "0002")])
    assert scored(tmp_path, truths, detections, "--exclude", excluded)["map"] == 1


def test_no_detections_score_zero(tmp_path):
    scores = scored(tmp_path, [("a", 1, *LEFT, 1, 0)], [], "--video", "--actors")
    assert scores["classes"] == [{"id": 1, "name": "1", "ap": 0, "support": 1}]
    assert [scores["actors"]["ap"], *(row["map"] for row in scores["video"])] == [0] * 5


@pytest.mark.parametrize("action", [7, ""])
def test_actor_detection_ignores_what_people_do(tmp_path, action):
    truths = [("a", 1, *LEFT, 1, 0), ("a", 1, *LEFT, 2, 0), ("a", 1, *RIGHT, 1, 1)]
    detections = [("a", 1, *LEFT, action, 0.9), ("a", 1, *LEFT, action, 0.1)]
    scores = scored(tmp_path, truths, detections, "--actors")
    assert (scores["map"], scores["actors"]) == (0, {"ap": 0.5, "support": 2})


def test_curves_false_alarms_and_misses_point_at_the_errors(tmp_path):
    truths = [("a", second, *LEFT, 1, 0) for second in (1, 2, 3, 4)] + [("b", 1, *LEFT, 1, 0)]
    detections = [("a", 1, *LEFT, 1, 0.9), ("a", 1, *RIGHT, 1, 0.8), ("a", 2, *LEFT, 1, 0.7)]
    ranking = evaluated(tmp_path, truths, [("a", 3, *RIGHT, 1, 0.1), *detections]).ranking
    assert ranking.curves() == {1: pytest.approx([1] * 21 + [2 / 3] * 20 + [0] * 60)}
    assert ranking.false_alarms(1).select("time_ms", "score").rows() == [(1000, 0.8)]
    assert ranking.misses(2).select("video_id", "time_ms").rows() == [("a", 3000), ("b", 1000)]


def test_the_table_goes_to_stdout_and_what_was_ignored_to_stderr(tmp_path):
    truth = save(tmp_path / "truth.csv", [("a", 1, *LEFT, 1, 0), ("b", 1, *LEFT, 1, 0)])
    detections = save(tmp_path / "found.csv", [("a", 1, *LEFT, 1, 0.5), ("c", 1, *LEFT, 1, 0.5)])
    labels = save_label_map(tmp_path / "map", [1, 2])
    result = tercet("evaluate", truth, detections, "--labels", labels, "--video", "--actors", "--intervals")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {"1 class 1 2 0.5000 (0.0000 to 1.0000)", "2 class 2 0 no truth"} <= set(lines)
    assert "Ignored 1 of 2 detections" in result.stderr


@pytest.mark.parametrize(
    ("truths", "message"),
    [([], "nothing to score"), ([("a", 1, 10, 20, 300, 400, 1, 0)], "truth.csv, line 1")],
)
def test_unusable_truth_is_refused_with_one_message(tmp_path, truths, message):
    result = tercet("evaluate", save(tmp_path / "truth.csv", truths), save(tmp_path / "found.csv", []))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_scoring_files_loads_neither_django_nor_torch_nor_scipy(tmp_path):
    truth = save(tmp_path / "truth.csv", [("a", 1, *LEFT, 1, 1)])
    command = [sys.executable, "-X", "importtime", "-m", "tercet", "evaluate", truth, truth]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "polars" in imported
    assert not imported & {"django", "torch", "scipy"}
