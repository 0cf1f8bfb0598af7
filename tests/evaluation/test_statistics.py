from math import log

import pytest

from tests.evaluation.plain_files import LEFT, RIGHT, save, save_label_map, tercet, tercet_json

TRUTH = [
    ("a", 1, *LEFT, 1, 0),
    ("a", "0001", *LEFT, 1, 0),
    ("a", 1, *LEFT, 3, 0),
    ("a", 1, *RIGHT, 2, 1),
    ("a", 2, *LEFT, 2, 0),
    ("a", 2, *RIGHT, 2, 1),
    ("a", 3),
    ("b", 3, *LEFT, 1, 0),
]


def counts(histogram):
    return {row["value"]: row["count"] for row in histogram}


def npmi(pairs):
    return {(row["first_id"], row["second_id"]): row["npmi"] for row in pairs}


@pytest.fixture
def statistics(tmp_path):
    labels = save_label_map(tmp_path / "map", [1, 2, 9])
    return tercet_json("stats", save(tmp_path / "truth.csv", TRUTH), "--labels", labels)


def test_everything_distinct_counts_once(statistics):
    totals = [statistics[key] for key in ("videos", "keyframes", "boxes", "labels", "tracklets")]
    assert totals == [2, 4, 5, 6, 3]
    assert counts(statistics["people_per_keyframe"]) == {0: 1, 1: 1, 2: 2}
    assert counts(statistics["labels_per_keyframe"]) == {0: 1, 1: 1, 2: 1, 3: 1}
    assert counts(statistics["labels_per_box"]) == {1: 4, 2: 1}
    assert counts(statistics["tracklet_lengths"]) == {1: 1, 2: 2}


def test_classes_come_largest_first_with_their_box_sizes(statistics):
    sizes = [(row["name"], row["labels"], row["mean_width"]) for row in statistics["classes"]]
    assert sizes == [
        ("class 2", 3, pytest.approx(0.4)),
        ("class 1", 2, 0.4),
        ("3", 1, 0.4),
        ("class 9", 0, None),
    ]
    assert statistics["classes"][0]["widths"] == [0, 0, 0, 0, 3, 0, 0, 0, 0, 0]


def test_npmi_is_taken_over_ordered_pairs_of_people(statistics):
    # Of four pairs, one is 1 beside 2, one starts with 1, and three start with 2.
    expected = log((1 / 4) / (1 / 4 * 3 / 4)) / -log(1 / 4)
    assert npmi(statistics["npmi_different_people"]) == pytest.approx({(1, 2): expected, (2, 3): expected})


def test_transitions_follow_one_person_to_the_next_keyframe_only(tmp_path):
    truths = [("a", second, *LEFT, action, 0) for second, action in [(1, 1), (2, 2), (3, 2), (9, 3)]]
    truths += [("a", 1, *RIGHT, 3, 1), ("a", 2, *RIGHT, 3, 1)]
    pairs = tercet_json("stats", save(tmp_path / "truth.csv", truths))["npmi_same_person"]
    assert npmi(pairs) == pytest.approx({(1, 2): log((1 / 3) / (1 / 3 * 2 / 3)) / -log(1 / 3)})


@pytest.mark.parametrize("rows", [TRUTH, [("a", 1)], [("a", 1, *LEFT)]])
def test_tables_are_printed_however_little_the_file_holds(tmp_path, rows):
    assert "Boxes per keyframe" in tercet("stats", save(tmp_path / "truth.csv", rows)).stdout


def test_an_empty_file_is_refused(tmp_path):
    assert "truth.csv has no rows" in tercet("stats", save(tmp_path / "truth.csv", [])).stderr


def test_ava_shows_the_papers_pairs_and_no_tracklets_from_a_column_of_scores(test_data):
    labels = test_data / "ava/ava_action_list_v2.2.pbtxt"
    statistics = tercet_json("stats", test_data / "ava/ava_val_quarter_60cls_gt.csv", "--labels", labels)
    best = [
        (row["first"][:4], row["second"][:4], round(row["npmi"], 3))
        for row in statistics["npmi_different_people"]
    ]
    assert best[:3] == [("give", "take", 0.599), ("driv", "ride", 0.597), ("list", "play", 0.520)]
    assert (statistics["tracklets"], statistics["npmi_same_person"]) == (0, [])
