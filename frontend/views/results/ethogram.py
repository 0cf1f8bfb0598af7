"""Each individual's bouts along their movie, as rectangles in per cent of its length."""

from typing import Any

import polars as pl

from bouts.activity import INDIVIDUAL
from frontend.views.results.choice import Choice
from movies.windows import clock

# Bouts nearer to each other than this share of the movie are drawn as one, which bounds the page's size.
FINEST = 1 / 400
TICK_STEPS_S = (0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800)
MOST_TICKS = 8
MOST_LANES = 16


def ethograms(
    choice: Choice, individuals: pl.DataFrame, labels: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """One for each of `individuals`, with a lane for each of `labels` that they have."""
    chosen = individuals.select(INDIVIDUAL)
    activity = choice.activity.each(
        lambda table: table.join(chosen, INDIVIDUAL, "semi", maintain_order="left")
    )
    return [
        _ethogram(
            choice, who, [_own(t, who) for t in (activity.visits, activity.bouts, activity.modelled)], labels
        )
        for who in individuals.iter_rows(named=True)
    ]


def _own(table: pl.DataFrame, who: dict[str, Any]) -> pl.DataFrame:
    return table.filter(movie=who["movie"], person=who["person"]).sort("start_ms")


def _ethogram(
    choice: Choice,
    who: dict[str, Any],
    tables: list[pl.DataFrame],
    labels: list[dict[str, Any]],
) -> dict[str, Any]:
    visits, bouts, modelled = tables
    # From their first sighting to their last: someone who passes through a long movie is a sliver of it.
    start, end = visits["start_ms"][0], visits["end_ms"][-1]

    def drawn(spans: pl.DataFrame) -> list[dict[str, Any]]:
        apart = pl.col("start_ms") - pl.col("end_ms").shift() > FINEST * (end - start)
        merged = spans.group_by(apart.fill_null(True).cum_sum().alias("run"), maintain_order=True).agg(
            pl.first("start_ms"), pl.last("end_ms"), pl.first("first_ms"), pl.len()
        )
        return [
            {
                "x": f"{(left - start) / (end - start):.2%}",
                "width": f"{max((right - left) / (end - start), FINEST / 2):.2%}",
                "when": f"{clock(round(left))} to {clock(round(right))}" + f", {count} bouts" * (count > 1),
                "link": choice.player(who["movie"], who["person"], first),
            }
            for _, left, right, first, count in merged.iter_rows()
        ]

    by_label = bouts.partition_by("label", as_dict=True)
    had = [label for label in labels if (label["id"],) in by_label]
    return {
        "movie": who["movie_name"],
        "name": who["individual"] or ("" if choice.results.manifest.whole_scene else f"#{who['person']}"),
        "group": who["title"],
        "link": choice.player(who["movie"], who["person"], start),
        "visits": drawn(visits.with_columns(first_ms="start_ms")),
        "modelled": drawn(modelled.with_columns(first_ms="start_ms")),
        "lanes": [label | {"bouts": drawn(by_label[label["id"],])} for label in had[:MOST_LANES]],
        "more": len(had[MOST_LANES:]),
        "ticks": _ticks(start, end),
    }


def _ticks(start_ms: float, end_ms: float) -> list[dict[str, str]]:
    length = end_ms - start_ms
    steps = [round(step * 1000) for step in TICK_STEPS_S]
    step = next((step for step in steps if length / step <= MOST_TICKS), steps[-1])
    times = range(-(-round(start_ms) // step) * step, round(end_ms - length / 20), step)
    return [{"x": f"{(time - start_ms) / length:.2%}", "text": clock(time)} for time in times]
