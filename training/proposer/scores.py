"""Scores a proposer on keyframes whose boxes are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from detection.calibration import calibrate, hits
from detection.proposer import Proposer
from evaluation.rankings import average_precision
from training.proposer.loop import Example

LEAST_SCORE = 0.05
STILLS_AT_ONCE = 10


@dataclass(frozen=True)
class Score:
    ap: float  # at IoU 0.5
    best_threshold: float


def score_proposer(proposer: Proposer, examples: Sequence[Example]) -> Score:
    found = []
    for _, of_movie in groupby(examples, lambda example: example.movie):
        readers = [example.still for example in of_movie]
        for start in range(0, len(readers), STILLS_AT_ONCE):
            found += proposer.propose(
                [read() for read in readers[start : start + STILLS_AT_ONCE]], LEAST_SCORE
            )
    scores = np.concatenate(found)[:, 4]
    hit = np.concatenate([hits(boxes, example.boxes) for boxes, example in zip(found, examples, strict=True)])
    people = sum(len(example.boxes) for example in examples)
    return Score(
        average_precision(hit[np.argsort(-scores, kind="stable")], max(1, people)),
        calibrate(scores, hit, proposer.threshold),
    )
