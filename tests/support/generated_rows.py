"""Rows for the assistant with no footage behind them: bouts of a few states, each with a look of its own."""

import numpy as np

from training.assistant.rows import Rows


def generated_rows(movies, keyframes, shares=(0.5, 0.3, 0.2), noise=1.0, interval_ms=1000, size=16, seed=0):
    """One person in each movie, and the state of each row. A bout lasts about ten seconds."""
    generator, count = np.random.default_rng(seed), movies * keyframes
    bouts = np.cumsum(generator.random(count) < interval_ms / 10_000)
    states = generator.choice(len(shares), bouts[-1] + 1, p=shares)[bouts]
    looks = generator.standard_normal((len(shares), size))
    features = looks[states] + noise * generator.standard_normal((count, size))
    movie, place = np.divmod(np.arange(count), keyframes)
    same = np.zeros(count, int)
    rows = Rows(
        movie + 1,
        same,
        place * interval_ms,
        np.arange(count),
        same + interval_ms,
        features.astype(np.float32),
    )
    return rows, states
