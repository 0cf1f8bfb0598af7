"""A dataset's statistics as tables, each with the chart that shows it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from core.subjects import Noun
from evaluation.plain_text import FEWEST_OCCURRENCES, HISTOGRAMS, PAIRS_SHOWN
from frontend.charts import Bars, Chart, Columns, Points, Series, brief
from frontend.views.quality.sheets import Column, Sheet

Figures = dict[str, Any]

MOST_COLUMNS = 40
TENTHS = [f"{start}–{start + 10}%" for start in range(0, 100, 10)]
# What each histogram counts, and of what.
UNITS = {
    "people_per_keyframe": ("People", "Keyframes"),
    "labels_per_keyframe": ("Labels", "Keyframes"),
    "labels_per_box": ("Labels", "Boxes"),
    "tracklet_lengths": ("Length in keyframes", "Tracklets"),
}


@dataclass(frozen=True)
class Figure:
    sheet: Sheet
    chart: Chart
    # Where the CSV file has more than the page.
    whole: Sheet | None = None


def class_sizes(figures: Figures) -> Figure:
    classes = figures["classes"]
    columns = [Column("Class", ""), Column("Rank"), Column("Labels"), Column("Share of all labels", ".2%")]
    rows = [
        (row["name"], rank, row["labels"], row["labels"] / max(figures["labels"], 1))
        for rank, row in enumerate(classes, 1)
    ]
    sizes = [row["labels"] for row in _used(figures)]
    ranks = range(1, len(sizes) + 1)
    zipf = [(1, sizes[0]), (len(sizes), sizes[0] / len(sizes))] if sizes else []
    names = [row["name"] for row in _used(figures)]
    chart = Points(names, ranks, sizes, "Rank", "Labels", (bool(sizes), bool(sizes)), zipf, 560, 480)
    return Figure(Sheet("classes", "Class sizes", columns, rows), chart)


def box_sizes(figures: Figures) -> Figure:
    classes = _used(figures)
    columns = [Column("Class", ""), Column("Mean width", ".0%"), Column("Mean height", ".0%")]
    means = [(row["name"], row["mean_width"], row["mean_height"]) for row in classes]
    sheet = Sheet("boxes", "Box sizes by class", columns, means)
    widths, heights = ([100 * row[f"mean_{side}"] for row in classes] for side in ("width", "height"))
    axes = "Mean width, % of the picture", "Mean height, % of the picture"
    tenths = [Column(f"{side} {tenth}") for side in ("Width", "Height") for tenth in TENTHS]
    rows = [(*cells, *row["widths"], *row["heights"]) for cells, row in zip(sheet.rows, classes, strict=True)]
    chart = Points(sheet.column("Class"), widths, heights, *axes, width=560, height=480)
    return Figure(sheet, chart, replace(sheet, columns=columns + tenths, rows=rows))


def box_spread(figures: Figures, side: str, action_id: int | None) -> Figure:
    """Of one class, or of all."""
    chosen = [row[f"{side}s"] for row in figures["classes"] if action_id in (None, row["id"])]
    counts = [sum(row[tenth] for row in chosen) for tenth in range(10)]
    axis = f"{side.capitalize()}, % of the picture"
    rows = list(zip(TENTHS, counts, strict=True))
    sheet = Sheet(f"{side}s", f"Box {side}s", [Column(axis, ""), Column("Labels")], rows)
    ticks = [tenth.rstrip("%") for tenth in TENTHS]
    return Figure(sheet, Columns(ticks, counts, axis, "Labels", width=540))


def histogram(figures: Figures, key: str, noun: Noun) -> Figure:
    counted, owners, title = (
        text.replace("People", noun.many.capitalize()) for text in (*UNITS[key], HISTOGRAMS[key])
    )
    counts = {row["value"]: row["count"] for row in figures[key]}
    rows = [(value, count, count / sum(counts.values())) for value, count in counts.items()]
    columns = [Column(counted, ""), Column(owners), Column(f"Share of {owners.lower()}", ".1%")]
    sheet = Sheet(key, title, columns, rows)
    return Figure(sheet, _columns(counts, counted, owners))


def pairs(figures: Figures, key: str, noun: Noun) -> Figure:
    name, title, titles, sign = {
        "npmi_same_person": ("transitions", f"What {noun.a} does next", ("First", "Then"), "→"),
        "npmi_different_people": (
            "together",
            f"What {noun.many} do together",
            (f"One {noun.one}", "Another"),
            "↔",
        ),
    }[key]
    columns = [Column(titles[0], ""), Column(titles[1], ""), Column("NPMI", "z.2f"), Column("Pairs")]
    rows = [(pair["first"], pair["second"], pair["npmi"], pair["count"]) for pair in figures[key]]
    top = [row for row in rows if row[3] >= FEWEST_OCCURRENCES][:PAIRS_SHOWN]
    labels = [f"{brief(first)} {sign} {brief(second)}" for first, second, _, _ in top]
    values = [row[2] for row in top]
    chart = Bars(labels, [Series("NPMI", values)], "NPMI", limits=(min([0, *values]), 1), width=560)
    return Figure(Sheet(name, title, columns, top), chart, Sheet(name, title, columns, rows))


def makers(action_id: int | None, noun: Noun) -> dict[str, Callable[[Figures], Figure]]:
    """By the name of the sheet that each makes."""
    return {
        "classes": class_sizes,
        "boxes": box_sizes,
        **{f"{side}s": partial(box_spread, side=side, action_id=action_id) for side in ("width", "height")},
        **{key: partial(histogram, key=key, noun=noun) for key in UNITS},
        "transitions": partial(pairs, key="npmi_same_person", noun=noun),
        "together": partial(pairs, key="npmi_different_people", noun=noun),
    }


def _used(figures: Figures) -> list[dict[str, Any]]:
    return [row for row in figures["classes"] if row["labels"]]


def _columns(counts: dict[int, int], counted: str, owners: str) -> Columns:
    """One column for each value. With a long tail, each column spans twice as much as the one before."""
    first, last = min(counts, default=0), max(counts, default=0)
    if last - first < MOST_COLUMNS:
        values = range(first, last + 1)
        heights = [counts.get(value, 0) for value in values]
        return Columns([*map(str, values)], heights, counted, owners, width=540)
    bins: Counter[int] = Counter()
    for value, count in counts.items():
        bins[value.bit_length()] += count
    powers = range(min(bins), max(bins) + 1)
    starts = [f"{2**power // 2:,}" for power in powers]
    axis = f"{counted}, from each number to just below the next"
    return Columns(starts, [bins[power] for power in powers], axis, owners, width=540)
