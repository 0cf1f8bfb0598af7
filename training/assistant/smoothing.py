"""A hidden Markov model along each tracklet."""

import numpy as np

from training.assistant.rows import runs_of

# What is assumed before any answer, in counts of steps: that a state stays, and that it turns into another.
STAYS, TURNS = 3.0, 0.1
# Tracklets are stepped through side by side, so the longest sets the time. Longer ones are cut.
LONGEST = 2000


def transitions(states: np.ndarray, follows: np.ndarray, count: int) -> np.ndarray:
    """(count, count): the chance of each state after each. `states` are negative where nobody answered."""
    later = np.flatnonzero(follows & (states >= 0) & (np.roll(states, 1) >= 0))
    counts = STAYS * np.eye(count) + TURNS
    np.add.at(counts, (states[later - 1], states[later]), 1)
    return (counts / counts.sum(1, keepdims=True)).astype(np.float32)


def smoothed(evidence: np.ndarray, steps: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """(n, states): each state's chance, given the (n, states) evidence of the whole tracklet."""
    places = (np.arange(len(follows)) - runs_of(follows)[0]) % LONGEST
    _, *by_place = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
    forward, backward = _as_shares(evidence), np.ones_like(evidence)
    for rows in by_place:
        forward[rows] = _as_shares(forward[rows - 1] @ steps * evidence[rows])
    for rows in reversed(by_place):
        backward[rows - 1] = _as_shares((backward[rows] * evidence[rows]) @ steps.T)
    return _as_shares(forward * backward)


def _as_shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(1, keepdims=True)
