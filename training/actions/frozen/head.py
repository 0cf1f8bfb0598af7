"""The classifier of the default recipe and of the assistant: linear, and fitted in closed form.

It takes named **blocks** of features, each (n, width), and gives each block its share of the variance.
It needs no torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

Blocks = Mapping[str, np.ndarray]

SHARES = {
    # Of one look.
    "whole": 0.18,
    "stripes": 0.18,
    "flow either way": 0.34,
    "flow left or right": 0.03,
    "speeds": 0.04,
    "path": 0.05,
    # Of its keyframe.
    "scene": 0.18,
    "company": 0.05,
    "place": 0.05,
    # Of its tracklet. Sitting down and standing up differ only in their trends.
    "moment": 0.3,
    "nearby": 0.3,
    "short trend": 0.2,
    "long trend": 0.2,
    "trends either way": 0.2,
    "wider": 0.08,
    "pace": 0.15,
}
LEAST_VARIANCES = {"company": 0.3}  # where company is rare, its few examples must not be magnified
RIDGE = 0.5  # against examples of about length one, counting a second of a person as one example


@dataclass(frozen=True)
class Standard:
    """Centres blocks, scales them, and joins them in the order given."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, blocks: Blocks) -> Self:
        means, scales = [], []
        for name, block in blocks.items():
            means.append(block.mean(0, np.float64))
            variance = block.var(0, np.float64).sum()
            scale = (
                np.sqrt(SHARES[name] / max(variance, LEAST_VARIANCES.get(name, 0))) if variance > 1e-6 else 0
            )
            scales.append(np.full(block.shape[1], scale))
        return cls(np.hstack(means, dtype=np.float32), np.hstack(scales, dtype=np.float32))

    def __call__(self, blocks: Blocks) -> np.ndarray:
        return (np.hstack(list(blocks.values())) - self.mean) * self.scale


@dataclass(frozen=True)
class Head:
    standard: Standard
    weights: np.ndarray  # (classes, size): how a class's chance changes with the standardised blocks
    prior: np.ndarray  # (classes,)

    @classmethod
    def fit(cls, blocks: Blocks, labels: np.ndarray, repeats: float, names: np.ndarray | None = None) -> Self:
        """`labels` are (n, classes): 1, 0, or negative where not asked. `repeats` examples make a second.

        `names` (classes, width) points towards what each class's name means, in the first block.
        """
        standard = Standard.of(blocks)
        examples, asked, given = standard(blocks), labels >= 0, labels == 1
        wanted = ((given - given.sum(0) / asked.sum(0).clip(1)) * asked).astype(np.float32)
        weights = ridge_weights(examples, wanted, asked, RIDGE * repeats)
        if names is not None:
            # They count for as much as they agree with the labels, so "A7" or a foreign word does no harm.
            names, width = names - names.mean(0), names.shape[1]
            guesses = examples[:, :width] @ names.T * asked
            weights[:, :width] += names * max((guesses * wanted).sum(), 0) / max((guesses**2).sum(), 1e-12)
        return cls(standard, weights, ((given.sum(0) + 0.5) / (asked.sum(0) + 1)).astype(np.float32))

    def scores(self, blocks: Blocks) -> np.ndarray:
        """(n, classes), each about a chance."""
        return self.standard(blocks) @ self.weights.T + self.prior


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
    from scipy.linalg import cho_factor, cho_solve  # the site imports this module, and never fits

    gram = gram.astype(np.float64)
    gram[np.diag_indices_from(gram)] += penalty
    return cho_solve(cho_factor(gram, overwrite_a=True), right).astype(np.float32)
