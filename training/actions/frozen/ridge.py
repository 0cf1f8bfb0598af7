"""The linear classifier of the default recipe and of the assistant, in closed form. It needs no torch."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve


def ridge_weights(examples: np.ndarray, wanted: np.ndarray, asked: np.ndarray, penalty: float) -> np.ndarray:
    """(classes, size), for centred (n, size) examples. `wanted` (n, classes) counts only where `asked`."""
    weights = np.zeros((wanted.shape[1], examples.shape[1]), np.float32)
    alike: dict[bytes, list[int]] = {}
    for column, rows in enumerate(asked.T):
        alike.setdefault(rows.tobytes(), []).append(column)
    for classes in alike.values():  # once for all the classes that were asked of the same people
        rows = asked[:, classes[0]]
        own, targets = examples[rows], wanted[rows][:, classes]
        # The two forms give the same weights, and each costs the cube of its matrix's side.
        if len(own) > own.shape[1]:
            weights[classes] = _solved(own.T @ own, own.T @ targets, penalty).T
        elif len(own):
            weights[classes] = _solved(own @ own.T, targets, penalty).T @ own
    return weights


def _solved(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    gram = gram.astype(np.float64)
    gram[np.diag_indices_from(gram)] += penalty
    return cho_solve(cho_factor(gram, overwrite_a=True), right).astype(np.float32)
