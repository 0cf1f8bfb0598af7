"""Turns labels on keyframes into bouts: the longest runs on which one individual has one label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self

import polars as pl

from bouts.observations import KEYFRAME, MODEL, SIGHTING, Beside, Observations, sightings

INDIVIDUAL = ["movie", "person"]
LINKED_PERSON = pl.when("linked").then("person").alias("person")
BETWEEN_SOURCES = "+"


@dataclass(frozen=True)
class Activity:
    """Who did what, and when. A null `person` stands for all of a movie's people whom no ids link."""

    # INDIVIDUAL, label, start_ms, end_ms, before, after, cut_short, source, visit, the first and last
    # keyframes as first_ms and last_ms, and how much a model labelled as model_ms. By individual, then start.
    runs: pl.DataFrame
    # INDIVIDUAL, visit, start_ms, end_ms: each unbroken time in view and labelled.
    visits: pl.DataFrame
    # INDIVIDUAL, label, ms: how much of that time nobody was asked about the label.
    not_asked: pl.DataFrame
    # INDIVIDUAL, start_ms, end_ms: the parts of the visits that a model labelled.
    modelled: pl.DataFrame
    # INDIVIDUAL, label, pick, ms, done_ms: what a share leaves out of the time asked, and of the label's
    # own. Rows add up, and one with a null label holds for all.
    picked: pl.DataFrame
    # INDIVIDUAL, keyframes, known: how many their movie has, and on how many they are labelled or absent.
    known: pl.DataFrame

    @property
    def bouts(self) -> pl.DataFrame:
        """Without a person id, it is not known how long anything lasted."""
        return self.runs.drop_nulls("person")

    def tables(self) -> dict[str, pl.DataFrame]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def each(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        return type(self)(*map(change, self.tables().values()))

    def among(self, groups: pl.DataFrame) -> Self:
        """Only of the movies or the individuals in `groups`, with its other columns."""
        keys = [name for name in INDIVIDUAL if name in groups.columns]
        return self.each(lambda table: table.join(groups, keys, nulls_equal=True, maintain_order="left"))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of different movies."""
        return cls(*map(pl.concat, zip(*(part.tables().values() for part in parts), strict=True)))


def activity_of(observed: Observations) -> Activity:
    seen, person = sightings(observed), LINKED_PERSON
    labelled = observed.labels.drop_nulls("label").join(seen, SIGHTING).sort("label", "place")
    unasked = observed.not_asked.unique().join(observed.labels, [*SIGHTING, "label"], "anti")
    unasked = unasked.join(seen, SIGHTING)
    visits = seen.with_columns(person).group_by("visit", maintain_order=True)
    modelled = seen.join(observed.labels.filter(source=MODEL), SIGHTING, "semi", maintain_order="left")
    unbroken = (pl.col("place") - pl.int_range(pl.len())).alias("part")
    extent = {"start_ms": pl.first("from_ms"), "end_ms": pl.last("to_ms")}
    parts = modelled.with_columns(person).group_by("visit", unbroken, maintain_order=True)
    return Activity(
        _runs(labelled.with_columns(person), unasked),
        visits.agg(pl.first(*INDIVIDUAL), **extent),
        _times(unasked),
        parts.agg(pl.first(*INDIVIDUAL), **extent).drop("visit", "part"),
        _picked(observed.picked.join(seen, SIGHTING), unasked, labelled),
        _known(observed, seen.select("movie", person).unique()),
    )


def _times(rows: pl.DataFrame, **more: pl.Expr) -> pl.DataFrame:
    """Of sightings, by individual and label."""
    lasting = (pl.col("to_ms") - pl.col("from_ms")).sum()
    return rows.group_by("movie", LINKED_PERSON, "label").agg(ms=lasting, **more)


def _picked(picked: pl.DataFrame, unasked: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    def within(rows: pl.DataFrame) -> pl.DataFrame:
        both = rows.join(picked.select(*SIGHTING, scope="label"), SIGHTING)
        return _times(both.filter(pl.col("scope").is_null() | (pl.col("scope") == pl.col("label"))))

    parts = [
        _times(picked, pick=pl.max("pick")),
        within(unasked).with_columns(-pl.col("ms")),  # it is already left out
        within(labelled).rename({"ms": "done_ms"}),
    ]
    return pl.concat(parts, how="diagonal")


def _known(observed: Observations, individuals: pl.DataFrame) -> pl.DataFrame:
    def count(name: str, *tables: pl.DataFrame) -> pl.DataFrame:
        return pl.concat(table.select(KEYFRAME) for table in tables).unique().group_by("movie").len(name)

    checked = observed.checked, observed.labels
    waiting = observed.unsettled.unique().group_by(INDIVIDUAL).len("waiting")
    return (
        individuals.join(count("keyframes", *checked, observed.unfinished), "movie")
        .join(count("checked", *checked), "movie")
        .join(waiting, INDIVIDUAL, "left")
        .select(*INDIVIDUAL, "keyframes", known=pl.col("checked") - pl.col("waiting").fill_null(0))
        .cast(pl.Int64)
    )


def _runs(labelled: pl.DataFrame, unasked: pl.DataFrame) -> pl.DataFrame:
    """`labelled` is in order of label and place."""

    def key(step: int) -> pl.Expr:
        return pl.col("label") * 2**32 + pl.col("place").cast(pl.Int64) + step

    def side(name: str, step: int) -> pl.Expr:
        unknown = key(step).is_in(unasked.select(key(0)).to_series().implode())
        return pl.when(unknown, pl.col(name) == Beside.IN_VIEW.column).then(not_labelled).otherwise(name)

    not_labelled = Beside.NOT_LABELLED.column
    begins = ((key(0).diff() > 1) | (pl.col("visit").diff() != 0)).fill_null(True)
    by_model = pl.when(source=MODEL).then(pl.col("to_ms") - pl.col("from_ms")).otherwise(0)
    labelled = labelled.with_columns(
        run=begins.cum_sum().set_sorted(), begins=begins, model_so_far=by_model.cum_sum()
    )
    last = labelled.filter(pl.col("begins").shift(-1, fill_value=True))
    runs = labelled.filter("begins").select(
        *INDIVIDUAL,
        "label",
        "visit",
        start_ms="from_ms",
        end_ms=last["to_ms"],
        first_ms="time_ms",
        last_ms=last["time_ms"],
        model_ms=last["model_so_far"] - last["model_so_far"].shift(fill_value=0),
        before=side("before", -1),
        after=last.select(side("after", 1)).to_series(),
        source=sources_by(labelled, ["run"]).sort("run")["source"],
    )
    cut_short = (pl.col("before") == not_labelled) | (pl.col("after") == not_labelled)
    return runs.with_columns(cut_short=cut_short).sort(*INDIVIDUAL, "start_ms", "label")


def sources_by(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """For each group of rows, all of its sources as one text, such as `review+solo`.

    There are few sources, so each gets a bit: that is many times faster than a list for each group.
    """
    parts = {text: text.split(BETWEEN_SOURCES) for text in rows["source"].drop_nulls().unique()}
    names = sorted({name for each in parts.values() for name in each})
    bits = {text: sum(1 << names.index(name) for name in each) for text, each in parts.items()}
    source = pl.col("source")
    coded = rows.select(*keys, source.replace_strict(bits, default=0, return_dtype=pl.Int64).cast(pl.Int64))
    grouped = coded.group_by(keys).agg(source.bitwise_or())
    texts = {
        code: BETWEEN_SOURCES.join(name for bit, name in enumerate(names) if code >> bit & 1)
        for code in grouped["source"].unique()
    }
    # With nothing to replace, Polars keeps the column's type, and drops a cast in the same expression.
    return grouped.with_columns(source.replace_strict(texts, return_dtype=pl.String)).cast(
        {"source": pl.String}
    )


def transitions(bouts: pl.DataFrame, groups: Mapping[int, int]) -> pl.DataFrame:
    """Each bout with `then`: the label of its group that the individual takes up next, in the same visit.

    `groups` numbers each label's group. If several labels begin together, each of them follows.
    `by_model` says whether a model had a part in either bout.
    """
    within = ["movie", "visit", "label_group"]
    bouts = bouts.with_columns(label_group=pl.col("label").replace_strict(groups, return_dtype=pl.Int64))
    starts = bouts.select(*within, next_ms="start_ms", then="label", next_model_ms="model_ms")
    following = bouts.sort("end_ms").join_asof(
        starts.drop("then", "next_model_ms").sort("next_ms"),
        left_on="end_ms",
        right_on="next_ms",
        by=within,
        strategy="forward",
        check_sortedness=False,
    )
    pairs = following.join(starts, [*within, "next_ms"])
    by_model = pl.col("model_ms") + pl.col("next_model_ms") > 0
    return pairs.with_columns(by_model=by_model).drop("label_group", "next_ms", "next_model_ms")
