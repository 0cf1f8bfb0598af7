"""Puts spans on keyframes, and chooses an interval at which that loses least.

Frames here have `video_id`, `person`, `label`, `start_ms` and `end_ms`, and `step` once an interval is set.
"""

from math import gcd

import polars as pl

SHORTEST_MS, LONGEST_MS = 100, 10_000
# Past this many keyframes, each with its still, keeping neighbouring bouts apart is not worth a finer grid.
DEAR_KEYFRAMES = 250_000
# The share of bouts that may be shorter than the interval, so long as each has a keyframe.
SHORT_SHARE = 0.05
SERIES = ["video_id", "person", "label"]

_start, _end, _step = pl.col("start_ms"), pl.col("end_ms"), pl.col("step")
IS_POINT = _start == _end
IN_ORDER = [*SERIES, "start_ms", "end_ms"]
# Of spans in that order: it touches or overlaps an earlier one of its individual and label.
CONTINUES = (_start <= _end.cum_max().shift().over(SERIES)).fill_null(False)


def joined(spans: pl.DataFrame) -> pl.DataFrame:
    """Bouts: one individual's spans of one label are one where they touch or overlap."""
    return (
        spans.sort(IN_ORDER)
        .group_by(*SERIES, (~CONTINUES).cum_sum().alias("bout"), maintain_order=True)
        .agg(_start.min(), _end.max(), pl.col("limit_ms").max())
        .drop("bout")
    )


def placed(spans: pl.DataFrame) -> pl.DataFrame:
    """Adds `first` and `stop`, the range of keyframes by number with start ≤ t < end.

    A point takes the nearest keyframe before `limit_ms`, the movie's end where the file gives that.
    """
    nearest = pl.min_horizontal((2 * _start + _step) // (2 * _step), (pl.col("limit_ms") - 1) // _step)
    return spans.with_columns(
        first=pl.when(IS_POINT).then(nearest).otherwise(-(-_start // _step)),
        stop=pl.when(IS_POINT).then(nearest + 1).otherwise(-(-_end // _step)),
    )


def with_fates(bouts: pl.DataFrame) -> pl.DataFrame:
    """Adds `lost`, for a bout with no keyframe, and `merged`, for one that runs into the one before."""
    first, stop = pl.col("first"), pl.col("stop")
    reached = pl.when(stop > first).then(stop).otherwise(-1).cum_max().shift().over(SERIES)
    return placed(bouts).with_columns(
        lost=stop <= first, merged=(stop > first) & (first <= reached).fill_null(False)
    )


def on_keyframes(spans: pl.DataFrame, *keep: str) -> pl.DataFrame:
    """A row for each keyframe of each span that has been placed."""
    numbers = pl.int_ranges("first", "stop").alias("number")
    rows = spans.filter(pl.col("stop") > pl.col("first")).select("video_id", *keep, "step", numbers)
    return rows.explode("number").select("video_id", *keep, time_ms=pl.col("number") * _step)


def choose_interval(bouts: pl.DataFrame, longest_ms: int, covered_ms: int, most_keyframes: int) -> int:
    """The longest round fraction of `longest_ms` that keeps as many bouts, as well apart, as any does."""
    fractions = [ms for ms in range(longest_ms - 1, SHORTEST_MS - 1, -1) if not longest_ms % ms + ms % 50]
    steps = [longest_ms, *(ms for ms in fractions if covered_ms // ms <= most_keyframes)]
    damage = {step: _damage(bouts, step) for step in steps}
    least_lost = min(lost for lost, _ in damage.values())
    keeping = [step for step in steps if damage[step][0] == least_lost]
    affordable = [step for step in keeping if covered_ms // step <= DEAR_KEYFRAMES] or keeping[:1]
    short = bouts.filter(~IS_POINT).select((_end - _start).quantile(SHORT_SHARE, "lower")).item()
    fitting = [step for step in affordable if short is None or step <= short] or affordable[-1:]
    return min(fitting, key=lambda step: damage[step][1])


def own_interval(bouts: pl.DataFrame, usual_ms: int, is_export: bool) -> int | None:
    """The interval at which every edge lies halfway between keyframes, as in Tercet's own bouts."""
    # An export's bouts are clipped to the movie.
    ends = bouts.filter(_end < _end.max().over("video_id")) if is_export else bouts
    edges = pl.concat([bouts.filter(_start > 0)["start_ms"], ends["end_ms"]]).unique().sort()
    if edges.is_empty():
        return None
    for step in [usual_ms, gcd(*(2 * edges)), 1000, 500, 250, 200, 100] if is_export else [usual_ms]:
        fits = SHORTEST_MS <= step <= LONGEST_MS and (2 * edges % (2 * step) == step).all()
        if fits and _damage(bouts, step) == (0, 0):
            return step
    return None


def _damage(bouts: pl.DataFrame, step: int) -> tuple[int, int]:
    return with_fates(bouts.with_columns(step=step)).select(pl.col("lost", "merged").sum()).row(0)
