"""Scores every row from what it and its surroundings look like, with the default recipe's linear classifier.

The classifier is given each row's likeness to some answered rows, which makes it kernel ridge regression.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from training.actions.frozen.ridge import ridge_weights
from training.assistant.rows import Rows
from training.assistant.surroundings import Surroundings, batches

RIDGE = 0.02  # counting a second of a person as one example
JITTER = 1e-3  # lets landmarks be identical
# These two bound the time of a fit, whatever the number of answers.
LANDMARKS, MOST_EXAMPLES = 1000, 20_000


def scores_of(rows: Rows, seen: Surroundings, targets: np.ndarray) -> np.ndarray:
    """(n, columns), each about a chance. `targets` are 1, 0, or negative where they are not known."""
    ranked = _rare_first(targets)
    examples, landmarks = np.sort(ranked[:MOST_EXAMPLES]), seen[np.sort(ranked[:LANDMARKS])]
    among_landmarks = seen.likeness(landmarks, landmarks) + JITTER * np.eye(len(landmarks))
    factor = cholesky(among_landmarks, lower=True).astype(np.float32)
    likenesses = seen.likeness(seen[examples], landmarks)
    centre = likenesses.mean(0)
    whitened = solve_triangular(factor, (likenesses - centre).T, lower=True).T

    asked = targets[examples] >= 0
    shares = ((targets[examples] == 1).sum(0) / asked.sum(0).clip(1)).astype(np.float32)
    repeats = max(1.0, float(np.mean(1000 / rows.interval_ms[examples])))
    weights = ridge_weights(whitened, targets[examples] - shares, asked, RIDGE * repeats)
    weights = solve_triangular(factor, weights.T, lower=True, trans="T")

    everyone = batches(np.arange(len(rows)))
    scores = np.concatenate([seen.likeness(seen[batch], landmarks) @ weights for batch in everyone])
    return scores + (shares - centre @ weights)


def _rare_first(targets: np.ndarray) -> np.ndarray:
    """The answered rows in a random order, in which those with a rare label tend to come early."""
    answered = np.flatnonzero((targets >= 0).any(1))
    given = targets[answered] == 1
    weights = (given / np.sqrt(given.sum(0).clip(1))).max(1).clip(len(answered) ** -0.5)
    return answered[np.argsort(np.random.default_rng(0).exponential(size=len(answered)) / weights)]
