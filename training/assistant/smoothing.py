"""A hidden Markov model along each tracklet, in which a state ends more readily where the picture changes."""

import numpy as np

from training.actions.frozen.head import ridge_weights
from training.assistant.rows import runs_of

# What is assumed before any answer, in counts of steps: that a state stays, and that it turns into another.
STAYS, TURNS = 3.0, 0.1
# How far the picture's changes are believed: their weights' penalty, their steepness, and the most log odds.
CHANGE_RIDGE, CHANGE_STEEPNESS, MOST_CHANGE = 10.0, 0.7, 3
# Tracklets are stepped through side by side, so the longest sets the time. Longer ones are cut.
LONGEST = 2000


def smoothed(evidence: np.ndarray, known: np.ndarray, follows: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """(n, states): each state's chance on each row, given the (n, states) evidence of its whole tracklet.

    How states follow each other is counted from the `known` ones, which are negative where nobody answered.
    """
    steps = np.flatnonzero(follows & (known >= 0) & (np.roll(known, 1) >= 0))
    counts = STAYS * np.eye(evidence.shape[1], dtype=np.float32) + TURNS
    np.add.at(counts, (known[steps - 1], known[steps]), 1)
    stays = _as_shares(counts).diagonal()
    turns = _as_shares(counts) - np.diag(stays)
    odds = _odds_of_turning(changes, steps, known[steps - 1] != known[steps])[:, None]
    totals = stays + odds * (1 - stays)

    places = (np.arange(len(follows)) - runs_of(follows)[0]) % LONGEST
    _, *by_place = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
    forward, backward = _as_shares(evidence), np.ones_like(evidence)
    for rows in by_place:
        before = forward[rows - 1] / totals[rows]
        forward[rows] = _as_shares((before * stays + odds[rows] * (before @ turns)) * evidence[rows])
    for rows in reversed(by_place):
        after = backward[rows] * evidence[rows]
        backward[rows - 1] = _as_shares((after * stays + odds[rows] * (after @ turns.T)) / totals[rows])
    return _as_shares(forward * backward)


def _odds_of_turning(changes: np.ndarray, steps: np.ndarray, turned: np.ndarray) -> np.ndarray:
    """(n,): the odds of a new state on each row, over the usual odds, going by the answered steps."""
    if not len(steps):
        return np.ones(len(changes), np.float32)
    standard = (changes - changes[steps].mean(0)) / changes.std(0).clip(1e-3)
    share = (turned.sum() + 1) / (len(turned) + 2)
    wanted = (turned - share)[:, None]
    (weights,) = ridge_weights(standard[steps], wanted, np.ones(wanted.shape, bool), CHANGE_RIDGE)
    logits = CHANGE_STEEPNESS * (standard @ weights) / (share * (1 - share))
    return np.exp(logits.clip(-MOST_CHANGE, MOST_CHANGE), dtype=np.float32)


def _as_shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(1, keepdims=True)
