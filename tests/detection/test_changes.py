import cv2
import numpy as np
import pytest
import torch

from detection.proposer import Proposer

WIDTH, HEIGHT = 640, 360
ROOM = cv2.resize(np.random.default_rng(0).integers(90, 170, (9, 16, 3), np.uint8), (WIDTH, HEIGHT))
NOISE = np.random.default_rng(1).normal(0, 3, (7, HEIGHT, WIDTH, 3)).astype(np.float32)


class SeesTheDark:
    """Finds what is dark in the lower half of a still, once all five columns of it are in view."""

    threshold, resizable, device, looks, broken = 0.5, False, torch.device("cpu"), 0, False

    def detect(self, stills, size, floor):
        assert not self.broken
        self.looks += 1
        rows, columns = np.nonzero(stills[0][HEIGHT // 2 :].max(2) < 75)
        boxes = []
        if len(set(columns)) >= 5:
            boxes = [[columns.min(), rows.min() + HEIGHT // 2, columns.max() + 1, rows.max() + HEIGHT // 2]]
        boxes = torch.tensor(boxes).reshape(-1, 4) / torch.tensor([WIDTH, HEIGHT] * 2)
        return [{"boxes": boxes, "scores": torch.ones(len(boxes)), "labels": torch.ones(len(boxes))}]


def filmed(second, left=None, clock=False, light=1.0):
    picture = ROOM.copy()
    if left is not None:
        picture[250:262, max(left, 0) : max(left + 5, 0)] = 50
    if clock:
        cv2.putText(picture, f"12:{second // 60:02}:{second % 60:02}", (10, 20), 0, 0.5, (255, 255, 255))
    return cv2.convertScaleAbs(picture * np.float32(light) + NOISE[second % len(NOISE)])


def lefts(proposer, stills):
    turns = (proposer.propose(stills[start : start + 10]) for start in range(0, len(stills), 10))
    return [round(boxes[0, 0] * WIDTH) if len(boxes) else None for turn in turns for boxes in turn]


@pytest.fixture
def proposer():
    return Proposer("dark", SeesTheDark(), 1)


def test_someone_who_keeps_still_as_the_light_drifts_is_seldom_looked_at_and_keeps_their_box(proposer):
    assert lefts(proposer, [filmed(t, 300, light=1 - t / 2000) for t in range(100)]) == [300] * 100
    assert proposer.detector.looks == 2


def test_a_small_slow_person_who_enters_under_a_ticking_clock_is_found_and_followed(proposer):
    lefts(proposer, [filmed(t, clock=True) for t in range(40)])
    proposer.detector.looks = 0
    assert lefts(proposer, [filmed(t, clock=True) for t in range(40, 100)]) == [None] * 60
    assert proposer.detector.looks <= 6

    true = [t // 3 - 5 for t in range(90)]  # a pixel in three seconds
    found = lefts(proposer, [filmed(100 + t, left, clock=True) for t, left in enumerate(true)])

    assert all(abs(seen - left) <= 4 for seen, left in zip(found, true, strict=True) if left >= 4)


def test_a_look_that_failed_or_had_another_threshold_is_made_again(proposer):
    proposer.propose([filmed(0)])
    proposer.detector.broken = True
    with pytest.raises(AssertionError):
        proposer.propose([filmed(1, 300)])
    proposer.detector.broken = False

    assert lefts(proposer, [filmed(1, 300)]) == [300]
    assert len(proposer.propose([filmed(2, 300)], threshold=1.5)[0]) == 0
