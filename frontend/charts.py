"""The kinds of chart, each of which draws itself on matplotlib's axes in the site's palette."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

TOKENS = Path(__file__).parent / "static" / "css" / "tokens.css"
LONGEST_LABEL = 42
MOST_NAMES = 100
# Series differ in pattern as well as in colour.
COLOURS = ("accent", "warn", "quiet", "bad", "good")
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")
DASHES = ("solid", "dashed", "dotted", "dashdot")


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]


@dataclass(frozen=True)
class Bars:
    """One row for each label, first on top, with the series stacked. `notes` go at the ends of the rows."""

    labels: Sequence[str]
    series: Sequence[Series]
    axis: str
    notes: Sequence[str] = ()
    limits: tuple[float, float] | None = None
    log: bool = False
    width: int = 640

    @property
    def height(self) -> int:
        return 22 * len(self.labels) + 56 + 28 * (len(self.series) > 1)

    def draw(self, axes: Any) -> None:
        rows = range(len(self.labels))
        ends = [0.0] * len(rows)
        for index, series in enumerate(self.series):
            values = [value or 0 for value in series.values]
            axes.barh(rows, values, 0.68, ends, log=self.log, **_fill(index))
            ends = [end + value for end, value in zip(ends, values, strict=True)]
        start = 0.7 if self.log else 0
        for row, end, note in zip(rows, ends, self.notes, strict=False):
            at = (max(end, start), row)
            axes.annotate(one_line(note), at, (5, 0), textcoords="offset points", va="center")
        longest = max([*ends, 0]) or 1
        room = longest**0.2 * 1.5 if self.log else 1.2 if self.notes else 1.03
        axes.set_yticks(rows, [one_line(label) for label in self.labels])
        axes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
        axes.set_xlim(self.limits or (start if self.log else min([*ends, 0]), longest * room))
        axes.set_xlabel(self.axis)
        _number(axes.xaxis, self.log, whole=not self.limits and all(end % 1 == 0 for end in ends))


@dataclass(frozen=True)
class Columns:
    """A histogram: one column for each label, left to right."""

    labels: Sequence[str]
    values: Sequence[float]
    x_axis: str
    y_axis: str
    log: bool = False
    width: int = 480
    height: int = 260

    def draw(self, axes: Any) -> None:
        columns = range(len(self.labels))
        axes.bar(columns, self.values, 0.8, log=self.log and any(self.values), **_fill(0))
        step = math.ceil(len(columns) / 12) or 1
        axes.set_xticks(columns[::step], [one_line(label) for label in self.labels[::step]])
        axes.set(xlabel=self.x_axis, ylabel=self.y_axis)
        _number(axes.yaxis, self.log, whole=all(value % 1 == 0 for value in self.values))


@dataclass(frozen=True)
class Lines:
    """Curves over the same `x`. None leaves a gap."""

    x: Sequence[float]
    series: Sequence[Series]
    x_axis: str
    y_axis: str
    limits: tuple[float, float] | None = None
    width: int = 480
    height: int = 300

    def draw(self, axes: Any) -> None:
        for index, series in enumerate(self.series):
            axes.plot(
                self.x,
                [math.nan if value is None else value for value in series.values],
                color=palette()[COLOURS[index % len(COLOURS)]],
                linestyle=DASHES[index % len(DASHES)],
                marker="o" if len(self.x) <= 20 else "",
                markersize=4,
            )
        axes.set(xlabel=self.x_axis, ylabel=self.y_axis, ylim=self.limits)
        _number(axes.xaxis, log=False, whole=all(value % 1 == 0 for value in self.x))
        _number(axes.yaxis, log=False, whole=False)


@dataclass(frozen=True)
class Points:
    """A named point for each x and y. Names are written in this order, where they cover no earlier one."""

    names: Sequence[str]
    x: Sequence[float]
    y: Sequence[float]
    x_axis: str
    y_axis: str
    log: tuple[bool, bool] = (False, False)
    # The two ends of a dashed line to compare with.
    guide: Sequence[tuple[float, float]] = ()
    width: int = 640
    height: int = 400
    limits: tuple[float, float] | None = None

    def draw(self, axes: Any) -> None:
        scales = ["log" if log else "linear" for log in self.log]
        axes.set(xlabel=self.x_axis, ylabel=self.y_axis, xscale=scales[0], yscale=scales[1])
        if self.guide:
            axes.plot(
                *zip(*self.guide, strict=True), color=palette()["warn"], linestyle="dashed", linewidth=1
            )
        axes.scatter(self.x, self.y, 18, palette()["accent"], zorder=3)
        axes.margins(0.08)
        for axis, log, values in zip((axes.xaxis, axes.yaxis), self.log, (self.x, self.y), strict=True):
            _number(axis, log, whole=all(value % 1 == 0 for value in values))
        axes.autoscale_view()
        if self.limits:
            axes.set_ylim(self.limits)
        self._write_names(axes)

    def _write_names(self, axes: Any) -> None:
        """Sizes are shares of the plot, and estimates, since the browser chooses the font."""
        points = list(zip(self.x, self.y, strict=True))
        places = (axes.transData + axes.transAxes.inverted()).transform(points).tolist() if points else []
        letter, line = 6.6 / (self.width - 70), 14 / (self.height - 50)
        taken = [(x, x, y, line * 0.75) for x, y in places]
        for name, point, (x, y) in islice(
            zip(map(brief, self.names), points, places, strict=True), MOST_NAMES
        ):
            for side in (1, -1):
                left, right = sorted((x + side * letter, x + side * letter * (len(name) + 2)))
                covers = (
                    left < end and start < right and abs(y - at) < reach for start, end, at, reach in taken
                )
                if left > 0 and right < 1 and not any(covers):
                    taken.append((left, right, y, line))
                    align = "left" if side > 0 else "right"
                    axes.annotate(
                        name, point, (side * 5, 0), textcoords="offset points", ha=align, va="center"
                    )
                    break


Chart = Bars | Columns | Lines | Points


@cache
def palette() -> dict[str, str]:
    return dict(re.findall(r"--([\w-]+): (#\w{6});", TOKENS.read_text("utf-8")))


def _fill(index: int) -> dict[str, Any]:
    colour, hatch = COLOURS[index % len(COLOURS)], HATCHES[index % len(HATCHES)]
    return {"color": palette()[colour], "hatch": hatch, "edgecolor": palette()["panel"], "linewidth": 0}


def _number(axis: Any, log: bool, whole: bool) -> None:
    """matplotlib's own labels for a log axis are mathtext, which is switched off."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    if not log:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))
    elif (span := axis.get_data_interval())[1] < 100 * span[0]:  # or there may be only one power of ten
        axis.set_major_locator(LogLocator(subs=[1, 2, 5]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.grid(True)


def brief(name: str) -> str:
    """A class's name, short enough for two to share a label. What is in brackets goes first."""
    longest = LONGEST_LABEL // 2 - 2
    return one_line(name if len(name) <= longest else name.partition(" (")[0], longest)


def one_line(text: str, longest: int = LONGEST_LABEL) -> str:
    """One short line, without the characters that XML forbids."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
