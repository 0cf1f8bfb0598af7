"""The form in which readers give labels that have a start and an end, and no box."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from formats.annotations import MAX_SECONDS
from formats.table import refuse

MOST_SPANS = 2_000_000
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
CLOCK = r"^(?:(?:(?<h>\d+):)?(?<m>\d+):)(?<s>[0-5]?\d(?:\.\d*)?)$"
WORDS = rf"^(?:(?<h>{_NUMBER})h)?(?:(?<m>{_NUMBER})m(?:in)?)?(?:(?<s>{_NUMBER})s(?:ecs?)?)?$"


class Span(NamedTuple):
    """A point event ends where it starts."""

    individual: str  # empty if the file names nobody
    label: str
    start_ms: int
    end_ms: int


@dataclass(frozen=True)
class Term:
    """What a file says about one of its labels."""

    group: str = ""
    shortcut: str = ""
    definition: str = ""
    # Whether the file lets it occur with others of its group. None leaves that to the data.
    combines: bool | None = None


@dataclass
class Observation:
    """One movie, as one rater labelled it."""

    video_id: str
    rater: str  # or else the name of the BORIS observation, or of the file
    spans: list[Span]
    # The time that was labelled, if that is not from the first start to the last end.
    covered: tuple[int, int] | None = None
    # Time within that in which an individual was not labelled. These have no label.
    unlabelled: list[Span] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    names_rater: bool = False

    def stretch(self) -> tuple[int, int]:
        return self.covered or (min(s.start_ms for s in self.spans), max(s.end_ms for s in self.spans))


@dataclass
class Spans:
    observations: list[Observation]
    terms: dict[str, Term] = field(default_factory=dict)
    # What was left out or assumed, in sentences for the user.
    notes: list[str] = field(default_factory=list)
    # Tercet's own bouts start and end halfway between keyframes.
    from_keyframes: bool = False
    # The names of all that its raters could choose, where the file lists them.
    declared: list[str] = field(default_factory=list)


def milliseconds(path: Path, rows: pl.DataFrame, column: str, unit_ms: float = 1000) -> pl.Series:
    """A column of times such as 62.5, 1:02.5, 0:01:02,500 or 1m2.5s. Only bare numbers are in `unit_ms`."""
    text = pl.col(column).cast(pl.String).str.to_lowercase().str.replace_all(r"\s", "").str.replace(",", ".")

    def spelled(pattern: str) -> pl.Expr:
        parts = text.str.extract_groups(pattern).struct
        hours, minutes, seconds = (parts.field(name).cast(pl.Float64, strict=False) for name in "hms")
        total = pl.sum_horizontal(hours * 3600, minutes * 60, seconds) * 1000
        return pl.when(text.str.contains(pattern)).then(total)

    times = pl.coalesce(text.cast(pl.Float64, strict=False) * unit_ms, spelled(CLOCK), spelled(WORDS))
    is_time = (times.abs() < MAX_SECONDS * 1000).fill_null(False)
    cause = f"{column} should be a time such as 62.5 or 1:02.5, not {{{column}}}."
    refuse(path, rows, pl.col(column).is_not_null() & ~is_time, cause)
    return rows.select(times.round().cast(pl.Int64).alias(column)).to_series()


def moment(time_ms: int) -> str:
    return f"{time_ms / 1000:.3f}".rstrip("0").rstrip(".") + " s"
