"""Reads a dataset as the `bouts` package takes it. A movie goes by its place in `dataset.movies`."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from bouts.observations import KEYFRAME, MODEL, SIGHTING, Observations, no_rows
from formats.annotations import BOX
from releases.dataset import NO_ROWS, Dataset
from releases.manifest import Manifest
from releases.model_labels import left_to_people
from releases.snapshot import (
    EXCLUDED,
    MODEL_ROWS,
    NAME_SCHEMA,
    NAMES,
    PARTLY_SETTLED,
    PEOPLE_NOT_ASKED,
    PICKED,
    ROWS,
    UNSETTLED,
)

KINDS = (ROWS, PARTLY_SETTLED, MODEL_ROWS, UNSETTLED, PEOPLE_NOT_ASKED, NAMES, EXCLUDED, PICKED)
RENAMED = {"video_id": "movie", "person_id": "person", "action_id": "label"}


class Piece(NamedTuple):
    """A few whole movies."""

    observed: Observations  # whose `labels` have each box's corners too
    names: pl.DataFrame  # movie, person, individual


def pieces_of(dataset: Dataset, split: str | None) -> Iterator[Piece]:
    """At least one, though it may be empty."""
    places = {movie.name: place for place, movie in enumerate(dataset.movies)}
    movies = pl.DataFrame(
        [(places[movie.name], movie.interval_ms, movie.start_ms, movie.end_ms) for movie in dataset.movies],
        no_rows("movie", "interval_ms", "start_ms", "end_ms").schema,
        orient="row",
    )

    def numbered(table: pl.DataFrame) -> pl.DataFrame:
        place = pl.col("video_id").replace_strict(places, return_dtype=pl.Int64)
        return table.with_columns(place).cast({"video_id": pl.Int64}).rename(RENAMED, strict=False)

    unlinked, no_names = numbered(dataset.unlinked(split)), numbered(pl.DataFrame(schema=NAME_SCHEMA))
    silent = pl.DataFrame(
        {"label": [one.id for one in left_to_people(dataset.manifest)]}, {"label": pl.Int64}
    )
    has_movies = any(split in (None, name) for name in dataset.manifest.counts)
    for stored in dataset.pieces(KINDS, split) if has_movies else [{ROWS: NO_ROWS}]:
        tables = {kind: numbered(table) for kind, table in stored.items()}
        rows = pl.concat([tables[kind] for kind in (ROWS, PARTLY_SETTLED, MODEL_ROWS) if kind in tables])
        if "source" not in rows.columns:
            rows = rows.with_columns(source=_only_source(dataset, rows))
        labels = rows.drop_nulls("box_id").select(*SIGHTING, *BOX, "label", "source")
        unsettled = tables.get(UNSETTLED, no_rows(*SIGHTING))
        checked = pl.concat([rows.select(KEYFRAME), unsettled.select(KEYFRAME)]).unique()
        not_asked = tables.get(PEOPLE_NOT_ASKED, _perhaps_not_asked(dataset.manifest, labels))
        modelled = labels.filter(source=MODEL).select(SIGHTING).unique()
        # The model judges every label that was accepted, whatever an import around it lacked.
        not_asked = pl.concat(
            [not_asked.join(modelled, SIGHTING, "anti"), modelled.join(silent, how="cross")]
        )
        # Where the model has labelled the rest, the gaps remain only for the labels that it does not give.
        picked, completed = tables.get(PICKED, no_rows(*SIGHTING, "pick")), rows.filter(source=MODEL)
        for_silent = picked.join(completed, "movie", "semi").join(silent, how="cross")
        picked = pl.concat([for_silent, picked.join(completed, "movie", "anti")], how="diagonal")
        here = unlinked.join(checked, KEYFRAME, "semi")
        unfinished = tables.get(EXCLUDED, no_rows(*KEYFRAME))
        observed = Observations(movies, labels, checked, unsettled, not_asked, here, unfinished, picked)
        yield Piece(observed, tables.get(NAMES, no_names))


def labels_of(dataset: Dataset) -> list[int]:
    """Those that a budget lists: all but the retired ones that nobody has."""
    used = {int(label) for counts in dataset.manifest.counts.values() for label in counts.examples}
    for kind in (PARTLY_SETTLED, MODEL_ROWS):
        used.update(label for rows in dataset.tables(kind) for label in rows["action_id"].unique())
    return [label.id for label in dataset.manifest.labels if label.id in used or not label.retired]


def _only_source(dataset: Dataset, rows: pl.DataFrame) -> pl.Expr:
    """A release of 0.1.0 does not say what made each label, unless one thing made all of a split's."""
    sources = dataset.manifest.counts[dataset.movies[rows["movie"][0]].split].sources if rows.height else {}
    return pl.when(pl.col("label").is_not_null()).then(
        pl.lit(min(sources) if len(sources) == 1 else None, pl.String)
    )


def _perhaps_not_asked(manifest: Manifest, labels: pl.DataFrame) -> pl.DataFrame:
    """A release of 0.1.0 names the labels that were added midway, but not where they went unasked.

    So they count as asked only in the movies where someone has them.
    """
    late = [label.id for label in manifest.labels if label.movies_not_asked and not manifest.not_asked]
    if not late:
        return no_rows(*SIGHTING, "label")
    everyone = labels.select(SIGHTING).unique().join(pl.DataFrame({"label": late}), how="cross")
    return everyone.join(labels, ["movie", "label"], "anti")
