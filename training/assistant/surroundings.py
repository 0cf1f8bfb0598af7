"""Sees each row together with what comes before and after it in its tracklet, and says how alike two are."""

import numpy as np

from training.actions.frozen.head import Blocks, Standard
from training.assistant.rows import Rows, runs_of

Span = tuple[int, int]  # from and to so many seconds away

PACE_SPANS = [(0, 0), (1, 1), (-3, -1), (2, 4), (-8, -4), (5, 9)]
SHARPNESS = 0.3  # of a likeness
STILL = 0.01  # a smaller change is noise
BATCH = 4096


class Surroundings:
    """Indexing gives rows' blocks, standardised and joined. Ask for a batch at a time."""

    def __init__(self, rows: Rows) -> None:
        self._starts, self._ends = runs_of(rows.follows())
        self._per_second = 1000 / rows.interval_ms
        everyone = np.arange(len(rows))
        sample = everyone[:: -(-len(rows) // BATCH)]
        features = rows.features - rows.features.mean(0)
        features /= max(np.sqrt(_squares(features[sample]).mean()), 1e-5)
        self._sums = _sums(features)
        self._pace = _change(features - features[self._moved(everyone, -1)])
        self._pace[self._starts == everyone] = self._pace.mean()
        self._pace_sums = _sums(self._pace[:, None] - self._pace.mean())
        # A movie's mean says more of its room and light than of what is done. The other blocks still have it.
        for movie in np.split(features, np.flatnonzero(np.diff(rows.movie)) + 1):
            movie -= movie.mean(0)
        self._moments = features
        self._standard = Standard.of(self.blocks(sample))

    def __getitem__(self, indexes: np.ndarray) -> np.ndarray:
        return self._standard(self.blocks(indexes))

    def blocks(self, indexes: np.ndarray) -> Blocks:
        def mean(first: int, last: int) -> np.ndarray:
            return self._mean(self._sums, indexes, (first, last))

        short, long = mean(1, 2) - mean(-2, -1), mean(2, 6) - mean(-6, -2)
        return {
            "moment": self._moments[indexes],
            "nearby": mean(-1, 1),
            "short trend": short,
            "long trend": long,
            "trends either way": abs(short) + abs(long),
            "wider": mean(-15, 15),
            "pace": np.hstack([self._mean(self._pace_sums, indexes, span) for span in PACE_SPANS]),
        }

    def changes(self) -> np.ndarray:
        """(n, 4): how much the picture changes on the way to each row, before, after, and overall."""
        across = [
            _change(self._mean(self._sums, batch, (0, 2)) - self._mean(self._sums, batch, (-3, -1)))
            for batch in batches(np.arange(len(self._pace)))
        ]
        near = [self._pace[self._moved(np.arange(len(self._pace)), seconds)] for seconds in (0, -1, 1)]
        return np.column_stack([*near, np.concatenate(across)])

    def _mean(self, sums: np.ndarray, indexes: np.ndarray, span: Span) -> np.ndarray:
        start, end = self._moved(indexes, span[0]), self._moved(indexes, span[1]) + 1
        return (sums[end] - sums[start]).astype(np.float32) / (end - start).astype(np.float32)[:, None]

    def _moved(self, indexes: np.ndarray, seconds: int) -> np.ndarray:
        """The rows at least so far away, or else at that end of the tracklet."""
        steps = np.sign(seconds) * np.ceil(abs(seconds) * self._per_second[indexes]).astype(int)
        return np.clip(indexes + steps, self._starts[indexes], self._ends[indexes] - 1)


def likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(some, others) from 0 to 1, of rows as `Surroundings` gives them."""
    return np.exp(SHARPNESS * (2 * (some @ others.T) - _squares(some)[:, None] - _squares(others)))


def batches(indexes: np.ndarray) -> list[np.ndarray]:
    return np.split(indexes, range(BATCH, len(indexes), BATCH))


def _sums(values: np.ndarray) -> np.ndarray:
    """Of the rows before each, so that any span's sum is one subtraction."""
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, 0, np.float64, sums[1:])
    return sums


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)


def _change(differences: np.ndarray) -> np.ndarray:
    return np.log(_squares(differences) + STILL)
