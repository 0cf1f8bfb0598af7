"""What becomes of the people that a proposer finds for a prediction."""

from types import SimpleNamespace

import numpy as np
import pytest

from linking.tracker import Sighting
from movies.cutting import Still
from training.actions import people as finding

THRESHOLD, SHOWN = 0.97, 0.5


def at(left, score=0.999):
    return [left, 0.2, left + 0.2, 0.8, score]


@pytest.fixture
def found(monkeypatch):
    """Takes and gives each keyframe's rows by id. A keyframe that is None is withheld."""
    monkeypatch.setattr(finding, "identify", lambda frames, identified, *rest: identified)

    def found(keyframes, interval_ms=200, cut=None, damaged=None):
        identified = [
            (Sighting(still, None, np.reshape(list(rows.values()), (-1, 5))), list(rows))
            for index, rows in enumerate(keyframes)
            if rows is not None
            for still in [Still(index * interval_ms, b"", index == cut, damaged=index == damaged)]
        ]
        examples = finding.find_people(SimpleNamespace(), identified, None, interval_ms, THRESHOLD)
        return [
            dict(zip(one.people.tolist(), np.column_stack([one.boxes, one.scores]), strict=True))
            for one in examples
        ]

    return found


@pytest.mark.parametrize("interval_ms", [200, 1000])
def test_someone_who_is_lost_for_a_moment_keeps_one_tracklet(found, interval_ms):
    keyframes = found([{0: at(0.1)}, {}, {1: at(0.14)}, {1: at(0.16)}, {}, {2: at(0.2)}], interval_ms)

    assert [list(people) for people in keyframes] == [[0]] * 6
    assert [people[0][0] for people in keyframes] == pytest.approx([0.1, 0.12, 0.14, 0.16, 0.18, 0.2])
    assert all(people[0][4] > 0.95 for people in keyframes)


@pytest.mark.parametrize(
    ("hole", "later", "options"),
    [
        ([{}], at(0.6), {}),
        ([{}, {}], at(0.1), {}),
        ([{}], at(0.1), {"cut": 2}),
        ([{}], at(0.1), {"damaged": 1}),
        ([None, {}], at(0.1), {}),
        ([{5: at(0.12)}], at(0.1), {}),
    ],
    ids=["elsewhere", "much later", "shot cut", "damaged", "withheld", "hidden"],
)
def test_nobody_is_made_up_where_it_may_be_someone_else(found, hole, later, options):
    keyframes = found([{0: at(0.1)}, *hole, {1: later}], 1000, **options)

    assert [list(people) for people in keyframes] == [
        [0],
        *(list(one) for one in hole if one is not None),
        [1],
    ]


def test_a_weak_box_is_believed_only_in_a_sure_tracklet(found):
    keyframes = found([{0: at(0.1)}, {0: at(0.1, 0.85), 1: at(0.6, 0.85)}, {0: at(0.1)}], 1000)

    assert keyframes[1][0][4] > SHOWN > keyframes[1][1][4]


def test_someone_who_is_lost_stays_for_half_a_second_as_a_doubtful_box(found):
    keyframes = found([{}, {}, {}, {0: at(0.1, 1)}, {}, {}, {}])

    scores = [people[0][4] if people else 0 for people in keyframes]
    assert scores == scores[::-1] and scores[0] == 0 < scores[1] < scores[2] < SHOWN < scores[3]
