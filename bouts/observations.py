"""What is known about some movies' keyframes, and the time that each sighting of an individual stands for."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import partial

import polars as pl

KEYFRAME = ["movie", "time_ms"]
SIGHTING = [*KEYFRAME, "person"]
MODEL = "model"  # as a source


class Beside(StrEnum):
    """What lies just before a bout, or just after it."""

    IN_VIEW = "in view"  # and known not to have the label
    OUT_OF_VIEW = "out of view"
    NOT_LABELLED = "not labelled"
    EDGE = "edge of movie"

    @property
    def column(self) -> pl.Expr:
        return pl.lit(self.value, pl.Enum(Beside))


class Pick(IntEnum):
    """Why some time was labelled while the time around it was not. A share of such time would be biased."""

    MARKED = 1  # as a bout, on the timeline
    CHOSEN = 2  # by the assistant


def no_rows(*columns: str) -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(columns, pl.Int64))


@dataclass(frozen=True)
class Observations:
    """Every column but `source` is Int64, and rows may come in any order."""

    # movie, interval_ms, start_ms, end_ms. The last two bound the footage, and are 0 without any.
    movies: pl.DataFrame
    # SIGHTING, label, source: the people who are settled. One with no label has a row with nulls.
    # Those whom a model labelled have MODEL as the source, on that row too.
    labels: pl.DataFrame
    # Keyframes on which it is known who is in view, even if that is nobody.
    checked: pl.DataFrame = field(default_factory=partial(no_rows, *KEYFRAME))
    # People on those whose labels are not settled.
    unsettled: pl.DataFrame = field(default_factory=partial(no_rows, *SIGHTING))
    # Settled people, each with a label whose absence says nothing.
    not_asked: pl.DataFrame = field(default_factory=partial(no_rows, *SIGHTING, "label"))
    # Keyframes whose person ids mean nothing.
    unlinked: pl.DataFrame = field(default_factory=partial(no_rows, *KEYFRAME))
    # Keyframes that are not wholly settled, for any reason.
    unfinished: pl.DataFrame = field(default_factory=partial(no_rows, *KEYFRAME))
    # Settled people with a `Pick`, which holds for that label, or if it is null for all.
    picked: pl.DataFrame = field(default_factory=partial(no_rows, *SIGHTING, "pick", "label"))


def sightings(observed: Observations) -> pl.DataFrame:
    """A row for each settled person on a keyframe, numbered by `place` along each individual.

    It stands for the time `from_ms` to `to_ms`. `before` and `after` say what lies on either side, and
    `visit` numbers the unbroken runs. Imported keyframes can be closer than the interval: they meet halfway.
    """
    time, step = pl.col("time_ms"), pl.col("interval_ms")
    start, end = pl.col("start_ms"), pl.col("end_ms")
    who = ["movie", "linked", "person"]
    same = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in who)
    follows, leads = pl.col("follows"), pl.col("follows").shift(-1, fill_value=False)
    # Labels can be imported for times that the footage does not reach.
    filmed = time.is_between(start, end, closed="left")
    first, last = pl.when(filmed).then(start).otherwise(0), pl.when(filmed).then(end)
    seen = (
        observed.labels.select(SIGHTING)
        .unique()
        .join(observed.unlinked.unique().with_columns(linked=False), KEYFRAME, "left")
        .with_columns(pl.col("linked").fill_null(True))
        .join(observed.movies, "movie")
        .sort(*who, "time_ms")
        .with_columns(follows=(same & (time.diff() <= step)).fill_null(False))
    )

    def beside(joined: pl.Expr, at_edge: pl.Expr, neighbour: pl.Expr) -> pl.Expr:
        return (
            pl.when(joined)
            .then(Beside.IN_VIEW.column)
            .when(at_edge)
            .then(Beside.EDGE.column)
            .when(_known_absent(seen.with_columns(time_ms=neighbour), observed))
            .then(Beside.OUT_OF_VIEW.column)
            .otherwise(Beside.NOT_LABELLED.column)
        )

    return seen.select(
        *SIGHTING,
        "linked",
        visit=(~follows).cum_sum(),
        from_ms=pl.max_horizontal(time - pl.when(follows).then(time.diff()).otherwise(step) / 2, first),
        to_ms=pl.min_horizontal(time + pl.when(leads).then(-time.diff(-1)).otherwise(step) / 2, last),
        before=beside(follows, time - step < first, time - step),
        after=beside(leads, time + step >= last, time + step),
    ).with_row_index("place")


def _known_absent(places: pl.DataFrame, observed: Observations) -> pl.Series:
    """For places where the person has no settled row."""
    checked = observed.checked.join(observed.unlinked, KEYFRAME, "anti").unique()
    found = (
        places.select(SIGHTING)
        .join(checked.with_columns(checked=True), KEYFRAME, "left", maintain_order="left")
        .join(observed.unsettled.unique().with_columns(there=True), SIGHTING, "left", maintain_order="left")
    )
    return found["checked"].is_not_null() & found["there"].is_null()
