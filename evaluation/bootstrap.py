"""Confidence intervals by resampling movies, since keyframes of one movie are far from independent."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evaluation.rankings import Ranking, envelope

RESAMPLES = 1000
RESAMPLES_AT_ONCE = 50
PERCENTILES = (2.5, 97.5)

Interval = tuple[float, float]


def intervals(ranking: Ranking, movies: list[str]) -> tuple[Interval, dict[int, Interval]]:
    """95% intervals of the mean and of each class's AP. The same input gives the same intervals."""
    chances = np.full(len(movies), 1 / len(movies))
    copies = np.random.default_rng(0).multinomial(len(movies), chances, RESAMPLES).T
    samples = resampled_precisions(ranking, movies, copies)
    table = np.array(list(samples.values()))
    means = np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0)
    return _interval(means), {action_id: _interval(values) for action_id, values in samples.items()}


def resampled_precisions(
    ranking: Ranking, movies: list[str], copies: NDArray[np.int64]
) -> dict[int, NDArray[np.float64]]:
    """Each class's AP with `copies` (movies, resamples) of each movie; NaN where it then has no truth."""
    movie = pl.col("video_id").cast(pl.Enum(movies)).to_physical()
    samples = {}
    for action_id, detections, truths in ranking.classes("video_id"):
        hit = detections["hit"].to_numpy()
        source = detections.select(movie).to_series().to_numpy()
        # Only precision at hits matters, so count each movie's detections from one hit to the next.
        next_hit = np.cumsum(hit) - hit
        counts = csr_array((np.ones(len(hit)), (next_hit, source)), shape=(hit.sum() + 1, len(movies)))[:-1]
        areas = []
        for weights in np.array_split(copies, -(-copies.shape[1] // RESAMPLES_AT_ONCE), axis=1):
            hits = weights[source[hit]]
            precision = hits.cumsum(axis=0) / np.maximum((counts @ weights).cumsum(axis=0), 1)
            areas.append((envelope(precision) * hits).sum(axis=0))
        support = np.bincount(truths.select(movie).to_series().to_numpy(), minlength=len(movies)) @ copies
        samples[action_id] = np.concatenate(areas) / np.where(support > 0, support, np.nan)
    return samples


def _interval(samples: NDArray[np.float64]) -> Interval:
    low, high = np.nanpercentile(samples, PERCENTILES)
    return float(low), float(high)
