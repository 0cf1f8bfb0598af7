"""Sees each row together with what comes before and after it in its tracklet, and says how alike two are."""

import numpy as np

from training.assistant.rows import Rows, runs_of

Span = tuple[int, int]  # from and to so many seconds away

# The weights of what a row's course is made of. Sitting down and standing up differ only in their trends.
NEARBY, TRENDS, WIDER, PACE = 1.0, 0.8, 0.5, 0.7
PACE_SPANS = [(0, 0), (1, 1), (-3, -1), (2, 4), (-8, -4), (5, 9)]
MOMENT_SHARE = 0.3  # of a likeness. The rest is the course's.
SHARPNESS = 0.4  # of a likeness, between rows whose mean squared length is one
STILL = 0.01  # a smaller change is noise
BATCH = 4096


class Surroundings:
    """Indexing gives rows as they are seen: the moment itself, then its course. Ask for a batch at a time."""

    def __init__(self, rows: Rows) -> None:
        self._starts, self._ends = runs_of(rows.follows())
        self._per_second, self._size = 1000 / rows.interval_ms, rows.features.shape[1]
        everyone = np.arange(len(rows))
        sample = everyone[:: -(-len(rows) // BATCH)]
        features = rows.features - rows.features.mean(0)
        features *= _unit_scale(features[sample])
        self._sums = _sums(features)
        self._pace = _change(features - features[self._moved(everyone, -1)])
        self._pace[self._starts == everyone] = self._pace.mean()
        self._pace_sums = _sums(self._pace[:, None] - self._pace.mean())
        # A movie's mean says more of its room and light than of what is done. The course still has it.
        for movie in np.split(features, np.flatnonzero(np.diff(rows.movie)) + 1):
            movie -= movie.mean(0)
        self._moments = features
        course = np.array([NEARBY, TRENDS, TRENDS, WIDER, PACE])
        weights = [1, *(course / np.linalg.norm(course)).tolist()]
        self._scales = [w * _unit_scale(part) for w, part in zip(weights, self._parts(sample), strict=True)]

    def __getitem__(self, indexes: np.ndarray) -> np.ndarray:
        parts = zip(self._parts(indexes), self._scales, strict=True)
        return np.hstack([part * scale for part, scale in parts])

    def likeness(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(some, others) from 0 to 1, of rows as indexing gives them."""
        moments = _gaussian(some[:, : self._size], others[:, : self._size], MOMENT_SHARE)
        moments += _gaussian(some[:, self._size :], others[:, self._size :], 1 - MOMENT_SHARE)
        return moments

    def changes(self) -> np.ndarray:
        """(n, 4): how much the picture changes on the way to each row, before, after, and overall."""
        across = [
            _change(self._mean(self._sums, batch, (0, 2)) - self._mean(self._sums, batch, (-3, -1)))
            for batch in batches(np.arange(len(self._pace)))
        ]
        near = [self._pace[self._moved(np.arange(len(self._pace)), seconds)] for seconds in (0, -1, 1)]
        return np.column_stack([*near, np.concatenate(across)])

    def _parts(self, indexes: np.ndarray) -> list[np.ndarray]:
        def mean(first: int, last: int) -> np.ndarray:
            return self._mean(self._sums, indexes, (first, last))

        trends = mean(1, 2) - mean(-2, -1), mean(2, 6) - mean(-6, -2)
        pace = np.hstack([self._mean(self._pace_sums, indexes, span) for span in PACE_SPANS])
        return [self._moments[indexes], mean(-1, 1), *trends, mean(-15, 15), pace]

    def _mean(self, sums: np.ndarray, indexes: np.ndarray, span: Span) -> np.ndarray:
        start, end = self._moved(indexes, span[0]), self._moved(indexes, span[1]) + 1
        return (sums[end] - sums[start]).astype(np.float32) / (end - start).astype(np.float32)[:, None]

    def _moved(self, indexes: np.ndarray, seconds: int) -> np.ndarray:
        """The rows at least so far away, or else at that end of the tracklet."""
        steps = np.sign(seconds) * np.ceil(abs(seconds) * self._per_second[indexes]).astype(int)
        return np.clip(indexes + steps, self._starts[indexes], self._ends[indexes] - 1)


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


def _unit_scale(vectors: np.ndarray) -> float:
    length = float(np.sqrt(_squares(vectors).mean()))
    return 1 / length if length > 1e-5 else 0


def _gaussian(some: np.ndarray, others: np.ndarray, height: float) -> np.ndarray:
    exponents = some @ (2 * SHARPNESS * others.T)
    exponents -= SHARPNESS * _squares(some)[:, None]
    exponents -= SHARPNESS * _squares(others) - np.float32(np.log(height))
    return np.exp(exponents, out=exponents)
