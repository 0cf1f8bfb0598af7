"""The dashboard's charts, each drawn from one of its tables."""

from collections.abc import Callable

from frontend.charts import Bars, Series
from frontend.views.quality.figures import BY_ONE, BY_SEVERAL, SHARE, Figures
from frontend.views.quality.sheets import Sheet

MOST_BARS = 100
PERCENT = (0, 100)


def _one_column(sheet: Sheet, title: str, axis: str) -> Bars:
    column = next(column for column in sheet.columns if column.title == title)
    cells = zip(sheet.rows, sheet.column(title), strict=True)
    drawn = [(row[0], value) for row, value in cells if value is not None][:MOST_BARS]
    share = column.format == SHARE
    return Bars(
        [name for name, _ in drawn],
        [Series(title, [value * (100 if share else 1) for _, value in drawn])],
        axis,
        [column.written(value) for _, value in drawn],
        PERCENT if share else None,
        width=540,
    )


def _gain(figures: Figures) -> Bars:
    """The classes that gained. As shares, since classes differ a thousandfold in size."""
    rows = [(name, one, promoted) for name, promoted, _, one, _ in figures.gain().rows if one][:MOST_BARS]
    rows.sort(key=lambda row: -row[1] / row[2])
    shares = [100 * one / promoted for _, one, promoted in rows]
    return Bars(
        [name for name, _, _ in rows],
        [Series(BY_SEVERAL, [100 - share for share in shares]), Series(BY_ONE, shares)],
        "Share of the class’s promoted labels, %",
        [f"{one:,} of {promoted:,}" for _, one, promoted in rows],
        PERCENT,
        width=1100,
    )


CHARTS: dict[str, Callable[[Figures], Bars]] = {
    "progress": lambda figures: _one_column(figures.progress(), "Keyframes", "Keyframes"),
    "hours": lambda figures: _one_column(figures.hours(), "Hours", "Hours left"),
    "gold": lambda figures: _one_column(figures.accuracy(), "Gold right", "Gold questions right, %"),
    "votes": lambda figures: _one_column(figures.accuracy(), "Votes agreeing", "Votes agreeing, %"),
    "gain": _gain,
}
