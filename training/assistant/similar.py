"""Finds the moments that look and move most like some others."""

from collections.abc import Sequence

import numpy as np

from training.assistant.rows import Rows
from training.assistant.surroundings import Surroundings, batches, likeness

APART_MS = 5000  # between two moments of one person, which would otherwise be the same moment again
MOST_EXAMPLES = 200


def nearest(rows: Rows, examples: Sequence[int] | np.ndarray, among: np.ndarray, count: int) -> list[int]:
    """The indexes of up to `count` of the rows that `among` marks, most like the `examples` first."""
    examples = np.asarray(examples, int)
    if rows.whole_scene:
        among = among & np.isin(rows.person, rows.person[examples])
    candidates = np.flatnonzero(among)
    if not len(examples) or not len(candidates):
        return []
    seen = Surroundings(rows)
    sought = seen[examples[:: -(-len(examples) // MOST_EXAMPLES)]]
    scores = np.concatenate([likeness(seen[batch], sought).mean(1) for batch in batches(candidates)])

    taken = np.zeros(len(rows), bool)

    def take(row: int) -> None:
        reach = APART_MS // rows.interval_ms[row]
        near = slice(max(0, row - reach), row + reach + 1)
        same = (rows.movie[near] == rows.movie[row]) & (rows.person[near] == rows.person[row])
        taken[near] |= same & (abs(rows.time_ms[near] - rows.time_ms[row]) < APART_MS)

    for row in examples.tolist():
        take(row)
    found: list[int] = []
    for row in candidates[np.argsort(-scores, kind="stable")].tolist():
        if len(found) == count:
            break
        if not taken[row]:
            found.append(row)
            take(row)
    return found
