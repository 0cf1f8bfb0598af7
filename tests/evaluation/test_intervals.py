import numpy as np
import pytest

from evaluation.bootstrap import resampled_precisions
from evaluation.metrics import evaluate
from formats.ava import read_ava
from tests.evaluation.plain_files import LEFT, save, scored
from tests.evaluation.reference import average_precisions, random_case
from tests.formats.whole_files import read_detections


def test_a_resample_scores_as_real_copies_of_its_movies_would(tmp_path):
    truths, detections, classes = random_case(3)
    files = read_ava(save(tmp_path / "a.csv", truths)), read_detections(save(tmp_path / "b.csv", detections))
    ranking = evaluate(*files, dict.fromkeys(classes, "")).ranking
    copies = {"007": 2, "7": 0, "-b": 3}

    def copied(rows):
        return [(f"{row[0]} {copy}", *row[1:]) for row in rows for copy in range(copies[row[0]])]

    samples = resampled_precisions(ranking, list(copies), np.array([list(copies.values())]).T)
    found = {action: values[0] for action, values in samples.items() if not np.isnan(values[0])}
    assert found == pytest.approx(average_precisions(copied(truths), copied(detections), classes))


def test_intervals_are_repeatable_and_narrow_with_more_movies(tmp_path):
    def interval(movies):
        truths = [(f"m{movie}", 1, *LEFT, 1, 0) for movie in range(movies)]
        return scored(tmp_path, truths, [(*row[:7], 0.9) for row in truths[::2]], "--intervals")["interval"]

    assert interval(400) == pytest.approx([0.45, 0.55], abs=0.01)  # a half, give or take 1.96 * 0.5 / 20
    assert interval(16) == interval(16) == pytest.approx([0.25, 0.75], abs=0.07)


def test_one_movie_gets_no_interval(tmp_path):
    assert "interval" not in scored(tmp_path, [("a", 1, *LEFT, 1, 0)], [], "--intervals")
