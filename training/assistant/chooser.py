"""Chooses the stretches where people's answers help most, for the time that it takes to watch them."""

from dataclasses import dataclass

import numpy as np

from movies.plans import MOST_KEYFRAMES
from training.assistant.learner import UNKNOWN, Opinion
from training.assistant.rows import Rows, runs_of
from training.assistant.surroundings import Surroundings, likeness

FEWEST_KEYFRAMES = 3
# With fewer stretches answered than this, doubt says little, and only variety counts.
START = 8
RARITY = 0.25  # a label with a sixteenth of the answers is worth twice as much
CANDIDATES, COMPARED = 3000, 1000  # the stretches that are weighed, and the answers that they are held to
BESIDE = 0.8  # of a stretch's worth, an answer in the same place would take this much away
VARIETY = 0.5  # how much, after the start, it counts that a stretch looks like none that is answered
NEVER_MS = 2**32  # later than any movie ends


@dataclass(frozen=True)
class Stretch:
    """Everyone on a movie's keyframes from `start_ms` to just before `end_ms`."""

    movie: int
    start_ms: int
    end_ms: int


def stretch_keyframes(interval_ms: int, segment_ms: int) -> int:
    """Shorter stretches teach more for each answer, but each is watched with a segment's context.

    At this length the context adds a half to what is watched.
    """
    return min(max(round(2 * (segment_ms - interval_ms) / interval_ms), FEWEST_KEYFRAMES), MOST_KEYFRAMES)


@dataclass(frozen=True)
class _Candidates:
    movie: np.ndarray
    start_ms: np.ndarray
    end_ms: np.ndarray
    keyframes: np.ndarray
    worth: np.ndarray
    row: np.ndarray  # the one that stands for it


def choose(
    rows: Rows,
    answers: np.ndarray,
    opinion: Opinion,
    free: np.ndarray,
    keyframes: int,
    segment_ms: int,
    seed: int,
) -> list[Stretch]:
    """Stretches of `free` rows with about so many keyframes in all, each the best after those before it."""
    if not free.any():
        return []
    generator = np.random.default_rng(seed)
    answered = np.flatnonzero((answers != UNKNOWN).any(1))
    answered_keyframes = len(np.unique(_keyframe_keys(rows)[answered]))
    starting = answered_keyframes < START * stretch_keyframes(int(np.median(rows.interval_ms)), segment_ms)
    # The model is too sure of itself, and most of all where it is surest: hence the root.
    worth = np.ones(len(rows)) if starting else np.sqrt(opinion.doubt) * _rarity(answers, opinion)
    found = _candidates(rows, worth, free, segment_ms, generator)

    seen = Surroundings(rows)
    looks, worth = seen[found.row], found.worth.copy()
    novelty = np.ones(len(worth))  # how far each is from the nearest that will have been answered
    if len(answered):
        novelty -= likeness(looks, seen[generator.permutation(answered)[:COMPARED]]).max(1)
    variety = 1 if starting else VARIETY
    middles, lengths = (found.start_ms + found.end_ms) / 2, found.end_ms - found.start_ms
    chosen, left = [], np.ones(len(worth), bool)
    while keyframes > 0 and left.any():
        best = int(np.where(left, worth * novelty.clip(1e-6) ** variety, -1).argmax())
        chosen.append(Stretch(int(found.movie[best]), int(found.start_ms[best]), int(found.end_ms[best])))
        keyframes -= found.keyframes[best]
        apart = np.where(found.movie == found.movie[best], abs(middles - middles[best]), np.inf)
        left &= apart >= (lengths + lengths[best]) / 2
        worth *= 1 - BESIDE * np.exp(-np.square(apart / lengths[best]))
        novelty = np.minimum(novelty, 1 - likeness(looks[best : best + 1], looks)[0])
    return chosen


def _rarity(answers: np.ndarray, opinion: Opinion) -> np.ndarray:
    """(n,): more for rows that may have a label of which there are few answers."""
    counts = (answers == 1).sum(0) + 1
    extra = (counts.max() / counts) ** RARITY - 1
    return 1 + opinion.chances @ extra.astype(np.float32)


def _candidates(
    rows: Rows, worth: np.ndarray, free: np.ndarray, segment_ms: int, generator: np.random.Generator
) -> _Candidates:
    """The stretches that are worth most for each second watched, of those that start on any free keyframe."""
    keys, indexes = _keyframe_keys(rows), np.flatnonzero(free)
    indexes = indexes[np.lexsort((-worth[indexes], keys[indexes]))]
    _, firsts, people = np.unique(keys[indexes], return_index=True, return_counts=True)
    row = indexes[firsts]  # of each keyframe, the one worth most
    movie, time_ms, interval_ms = rows.movie[row], rows.time_ms[row], rows.interval_ms[row]
    intervals, which = np.unique(interval_ms, return_inverse=True)
    full = np.array([stretch_keyframes(int(interval), segment_ms) for interval in intervals])[which]
    run_starts, run_ends = runs_of(np.diff(keys[row], prepend=-NEVER_MS) == interval_ms)
    start = np.arange(len(row))
    end = np.minimum(start + full, run_ends)

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([[0], np.cumsum(values)])
        return sums[end] - sums[start]

    context = np.maximum(segment_ms / interval_ms - 1, 0)
    watched = total(people) * (1 + context / (end - start))
    rate = total(np.add.reduceat(worth[indexes], firsts)) / watched
    rate *= generator.uniform(1, 1.01, len(rate))  # settles ties
    # A stretch is short only where the whole run is, so that it looks like any other.
    whole = np.flatnonzero((end - start == full) | (start == run_starts))
    best = whole[np.argsort(-rate[whole])[:CANDIDATES]]
    start, end = start[best], end[best]
    end_ms = time_ms[end - 1] + interval_ms[best]
    return _Candidates(movie[best], time_ms[best], end_ms, end - start, rate[best], row[(start + end) // 2])


def _keyframe_keys(rows: Rows) -> np.ndarray:
    return rows.movie.astype(np.int64) * NEVER_MS + rows.time_ms
