"""Scores every row from what it and its surroundings look like, with the default recipe's linear classifier.

The classifier is given each row's likeness to some answered rows, which makes it kernel ridge regression.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from training.actions.frozen.ridge import ridge_weights
from training.assistant.rows import Rows, runs_of

# Spans of a tracklet that a row is seen with: from and to so many seconds away, and their weight.
SURROUNDINGS = [(0, 0, 1.0), (-2, -1, 1.0), (1, 2, 1.0), (-6, -3, 0.7), (3, 6, 0.7), (-15, 15, 0.7)]
SHARPNESS = 0.25  # of the likeness, between rows whose mean squared length is one
RIDGE = 0.02  # counting a second of a person as one example
JITTER = 1e-3  # lets landmarks be identical
# These two bound the time of a fit, whatever the number of answers.
LANDMARKS, MOST_EXAMPLES = 1000, 20_000
BATCH = 4096


class Surroundings:
    """Gives rows side by side with the mean of each span around them, a batch at a time."""

    def __init__(self, rows: Rows) -> None:
        self._starts, self._ends = runs_of(rows.follows())
        self._per_second = 1000 / rows.interval_ms
        self._sums = np.zeros((len(rows) + 1, rows.features.shape[1]))
        np.cumsum(rows.features - rows.features.mean(0), 0, np.float64, self._sums[1:])
        self._scale = 1.0
        sample = self[np.arange(0, len(rows), -(-len(rows) // BATCH))]
        self._scale = 1 / max(float(np.sqrt(np.square(sample).sum(1).mean())), 1e-6)

    def __getitem__(self, indexes: np.ndarray) -> np.ndarray:
        def moved(seconds: int) -> np.ndarray:
            steps = np.sign(seconds) * np.ceil(abs(seconds) * self._per_second[indexes]).astype(int)
            return np.clip(indexes + steps, self._starts[indexes], self._ends[indexes] - 1)

        spans = []
        for first, last, weight in SURROUNDINGS:
            start, end = moved(first), moved(last) + 1
            total = (self._sums[end] - self._sums[start]).astype(np.float32)
            spans.append(total * (weight * self._scale / (end - start)).astype(np.float32)[:, None])
        return np.hstack(spans)


def scores_of(rows: Rows, seen: Surroundings, targets: np.ndarray) -> np.ndarray:
    """(n, columns), each about a chance. `targets` are 1, 0, or negative where they are not known."""
    ranked = _rare_first(targets)
    examples, landmarks = np.sort(ranked[:MOST_EXAMPLES]), seen[np.sort(ranked[:LANDMARKS])]
    among_landmarks = likeness(landmarks, landmarks) + JITTER * np.eye(len(landmarks))
    factor = cholesky(among_landmarks, lower=True).astype(np.float32)
    likenesses = likeness(seen[examples], landmarks)
    centre = likenesses.mean(0)
    whitened = solve_triangular(factor, (likenesses - centre).T, lower=True).T

    asked = targets[examples] >= 0
    shares = ((targets[examples] == 1).sum(0) / asked.sum(0).clip(1)).astype(np.float32)
    repeats = max(1.0, float(np.mean(1000 / rows.interval_ms[examples])))
    weights = ridge_weights(whitened, targets[examples] - shares, asked, RIDGE * repeats)
    weights = solve_triangular(factor, weights.T, lower=True, trans="T")

    batches = np.split(np.arange(len(rows)), range(BATCH, len(rows), BATCH))
    scores = np.concatenate([likeness(seen[batch], landmarks) @ weights for batch in batches])
    return scores + (shares - centre @ weights)


def likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(some, others), from 0 to 1."""
    exponents = some @ (2 * SHARPNESS * others.T)
    exponents -= SHARPNESS * np.square(some).sum(1)[:, None]
    exponents -= SHARPNESS * np.square(others).sum(1)
    return np.exp(exponents, out=exponents)


def _rare_first(targets: np.ndarray) -> np.ndarray:
    """The answered rows in a random order, in which those with a rare label tend to come early."""
    answered = np.flatnonzero((targets >= 0).any(1))
    given = targets[answered] == 1
    weights = (given / np.sqrt(given.sum(0).clip(1))).max(1).clip(len(answered) ** -0.5)
    return answered[np.argsort(np.random.default_rng(0).exponential(size=len(answered)) / weights)]
