"""Steadies the people found for a prediction, which nobody corrects.

A proposer loses people just when they do something, such as jump or bend, and flickers on what is nobody.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from core.boxes import iou_matrix
from detection.tracks import LONGEST_INTERVAL_MS, cheapest, covered

# A keyframe's people by id, each as corners and a score.
People = dict[int, np.ndarray]

# Detectors' scores mean different things, so they are moved until the default threshold has these log odds.
AT_THRESHOLD = 1
SAME_PLACE = 0.3  # the overlap of someone who is lost and someone who is found soon after
HIDDEN = 0.5  # no box is made up where this much of it lies in another
HELD_MS, FADING = 500, 0.4  # someone who is lost keeps their last box so long, with a share of their score


def steadied(shot: Sequence[People], interval_ms: int, threshold: float) -> list[People]:
    """For adjacent keyframes of one shot. Holes are filled, and a tracklet's scores become their mean."""
    shot = _joined(shot, LONGEST_INTERVAL_MS // interval_ms)
    scores = defaultdict(list)
    for people in shot:
        for person, row in people.items():
            scores[person].append(expit(logit(row[4]) - logit(threshold) + AT_THRESHOLD))
    means = {person: np.mean(own) for person, own in scores.items()}
    shot = [{person: np.r_[row[:4], means[person]] for person, row in people.items()} for people in shot]
    for order in (shot, shot[::-1]):
        last = {person: index for index, people in enumerate(order) for person in people}
        for person, index in last.items():
            row = order[index][person]
            for people in order[index + 1 : index + 1 + HELD_MS // interval_ms]:
                if _is_hidden(row, people):
                    break
                people[person] = row = np.r_[row[:4], FADING * row[4]]
    return shot


def _joined(shot: Sequence[People], reach: int) -> list[People]:
    """Whoever is found where someone was lost, up to `reach` keyframes before, has moved evenly since."""
    joined: list[People] = []
    earlier_id: dict[int, int] = {}
    for found in shot:
        people = {earlier_id.get(person, person): row for person, row in found.items()}
        for steps in range(2, min(reach, len(joined)) + 1):
            before, *hole = joined[-steps:]
            lost, new = sorted(before.keys() - hole[0].keys()), sorted(people.keys() - hole[-1].keys())
            overlaps = iou_matrix([before[one][:4] for one in lost], [people[one][:4] for one in new])
            for first, second in cheapest(-overlaps, overlaps >= SAME_PLACE):
                rows = np.linspace(before[lost[first]], people[new[second]], steps + 1)[1:-1]
                if not any(map(_is_hidden, rows, hole)):
                    earlier_id[new[second]] = person = lost[first]
                    people[person] = people.pop(new[second])
                    for keyframe, row in zip(hole, rows, strict=True):
                        keyframe[person] = row
        joined.append(people)
    return joined


def _is_hidden(row: np.ndarray, people: People) -> bool:
    return covered(row, np.reshape(list(people.values()), (-1, 5))) > HIDDEN
