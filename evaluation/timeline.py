"""Which keyframes follow one another. Each movie has an interval of its own."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

import polars as pl

from formats.annotations import KEYFRAME

DEFAULT_INTERVAL_MS = 1000
GAP = pl.col("time_ms").diff().over("video_id")
# In intervals. Times are rounded, so a third of a second is 333 ms and then 334.
LONGEST_STEP = 1.5
LAST_STEP = 2**31 - 1


def movie_intervals(*keyframes: pl.DataFrame, stated: Mapping[str, int] | None = None) -> dict[str, int]:
    """By video id, from every keyframe that is known, whether or not it counts.

    Files state no interval, and an import may be sparser than its movie. So a movie's is its shortest gap
    that is `stated` for it, or else is known to be an interval: the commonest of all, or of some movie.
    """
    grid = pl.concat(part.select(KEYFRAME) for part in keyframes).unique().sort(KEYFRAME)
    gaps: dict[str, Counter[int]] = defaultdict(Counter)
    overall = Counter[int]()
    counts = grid.select("video_id", GAP).drop_nulls().group_by(KEYFRAME).len()
    for movie, gap, count in counts.sort("time_ms").iter_rows():  # of equally common gaps, the shortest wins
        gaps[movie][gap] = count
        overall[gap] += count
    usual = max(overall, key=overall.__getitem__, default=DEFAULT_INTERVAL_MS)
    # One gap alone may as well be a stretch with nobody in view.
    known = {usual, *(gap for own in gaps.values() for gap, count in own.most_common(1) if count > 1)}
    intervals = {}
    for movie in grid["video_id"].unique(maintain_order=True):
        own, given = gaps[movie], (stated or {}).get(movie, 0)
        if given in own:
            intervals[movie] = min(given, own.most_common(1)[0][0])
        else:
            intervals[movie] = min(known & own.keys(), default=given or usual)
    return intervals


def with_steps(keyframes: pl.DataFrame, intervals_ms: Mapping[str, int]) -> pl.DataFrame:
    """Numbers sorted keyframes so that `step` differs by 1 only between neighbours in one movie."""
    interval = pl.col("video_id").replace_strict(intervals_ms, return_dtype=pl.Int64)
    follows = (interval * LONGEST_STEP > GAP).fill_null(False)
    return keyframes.select(*KEYFRAME, step=pl.when(follows).then(1).otherwise(2).cum_sum())


def stretches(steps: pl.Series, size: int) -> list[tuple[pl.Expr, int]]:
    """Divides all steps, in order, into ranges with about `size` of these rows: a filter and its count."""
    counts = steps.value_counts().sort("step")
    ranges = counts.group_by(part=pl.col("count").cum_sum() // size, maintain_order=True).agg(
        pl.col("step").first(), pl.col("count").sum()
    )
    edges = pairwise([0, *ranges["step"][1:], LAST_STEP])
    filters = [pl.col("step").is_between(start, stop, closed="left") for start, stop in edges]
    return list(zip(filters, ranges["count"].to_list() or [0], strict=True))
