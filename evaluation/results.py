"""A dataset's bouts with the names that go with them, packed so that pages can regroup them at once."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from zipfile import ZipFile

import polars as pl

from bouts.activity import INDIVIDUAL, Activity, activity_of, transitions
from bouts.budgets import LENGTH_MS
from releases.dataset import Dataset
from releases.exports.tables import column_names
from releases.manifest import LabelEntry, Manifest, MovieEntry
from releases.observed import labels_of, pieces_of
from releases.snapshot import MANIFEST, NAMES

BY_INDIVIDUAL, BY_MOVIE, BY_SPLIT, BY_COLUMN = "individual", "movie", "split", "column:"
NO_VALUE = "(empty)"


@dataclass(frozen=True)
class Behaviour(Activity):
    """Its transitions are found once, since they take longer than all the rest of a page."""

    transitions: pl.DataFrame  # movie, person, label, then, by_model

    @classmethod
    def of(cls, activity: Activity, manifest: Manifest) -> "Behaviour":
        numbers = {group.name: number for number, group in enumerate(manifest.groups)}
        found = transitions(activity.bouts, {label.id: numbers[label.group] for label in manifest.labels})
        runs = activity.runs.drop("visit", "last_ms", "before", "after")
        pairs = found.select(*INDIVIDUAL, "label", "then", "by_model")
        return cls(**activity.tables() | {"runs": runs, "transitions": pairs})


@dataclass(frozen=True)
class Results:
    """A movie goes by its place in the manifest."""

    manifest: Manifest  # with only the labels that a budget lists
    activity: Behaviour
    names: pl.DataFrame  # movie, person, individual

    @classmethod
    def of(cls, dataset: Dataset, split: str | None) -> "Results":
        parts = [
            (Behaviour.of(activity_of(piece.observed), dataset.manifest), piece.names)
            for piece in pieces_of(dataset, split)
        ]
        listed = set(labels_of(dataset))
        manifest = replace(
            dataset.manifest, labels=[one for one in dataset.manifest.labels if one.id in listed]
        )
        activities, names = zip(*parts, strict=True)
        return cls(manifest, Behaviour.joined(activities), pl.concat(names))

    def packed(self) -> bytes:
        with ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(MANIFEST, self.manifest.to_json())
            for name, table in (self.activity.tables() | {NAMES: self.names}).items():
                table.write_parquet(content := io.BytesIO(), statistics=False)
                archive.writestr(name, content.getvalue())
        return packed.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Results":
        with ZipFile(io.BytesIO(packed)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        manifest = Manifest.from_json(files.pop(MANIFEST))
        tables = {name: pl.read_parquet(content) for name, content in files.items()}
        names = tables.pop(NAMES)
        return cls(manifest, Behaviour(**tables), names)

    @cached_property
    def labels(self) -> dict[int, LabelEntry]:
        return {label.id: label for label in self.manifest.labels}

    @property
    def groupings(self) -> dict[str, str]:
        """What the results can be shown by, each with its title."""
        own = {BY_COLUMN + name: name for name in column_names(self.manifest.movies)}
        return {BY_INDIVIDUAL: "Individual", BY_MOVIE: "Movie", **own, BY_SPLIT: "Split"}

    def individuals(self, by: str) -> pl.DataFrame:
        """Everyone seen, with the `title` of their row and its number as `group`, in the order to show them.

        One name is one individual in all movies. Those without a name follow, the longest in view first.
        """
        movies = pl.DataFrame(
            [(place, movie.name, _value(movie, by)) for place, movie in enumerate(self.manifest.movies)],
            {"movie": pl.Int64, "movie_name": pl.String, "title": pl.String},
            orient="row",
        )
        seen = self.activity.visits.group_by(INDIVIDUAL).agg(ms=LENGTH_MS.sum())
        seen = seen.join(movies, "movie").join(self.names, INDIVIDUAL, "left")
        unnamed = pl.format("{} #{}", "movie_name", "person").fill_null(
            pl.format("{}, not linked", "movie_name")
        )
        if self.manifest.whole_scene:  # it has one
            unnamed = pl.col("movie_name")
        rank = pl.col("title") == NO_VALUE
        if by == BY_INDIVIDUAL:
            seen = seen.with_columns(title=pl.coalesce("individual", unnamed))
            rank = pl.col("individual").is_null() * (1 if self.manifest.whole_scene else 1 / pl.col("ms"))
        number = pl.col("title").cast(pl.Float64, strict=False)
        ordered = seen.sort(rank, number, "title", "movie", pl.col("ms").neg(), "person", nulls_last=True)
        groups = ordered.select("title").unique(maintain_order=True).with_row_index("group")
        return ordered.join(groups, "title", maintain_order="left").sort("group", maintain_order=True)

    def activity_among(self, individuals: pl.DataFrame) -> Behaviour:
        """Only theirs, with their `group`."""
        return self.activity.among(individuals.select(*INDIVIDUAL, "group"))


def _value(movie: MovieEntry, by: str) -> str:
    if by.startswith(BY_COLUMN):
        return (movie.columns or {}).get(by.removeprefix(BY_COLUMN)) or NO_VALUE
    return movie.split if by == BY_SPLIT else movie.name
