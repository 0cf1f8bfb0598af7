"""Results for people to analyse: every label, bouts or time budgets, as one table with headers and names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from bouts.activity import INDIVIDUAL, Activity, activity_of
from bouts.budgets import LENGTH_MS, SHARE_BASIS, budget, seconds
from bouts.observations import KEYFRAME, MODEL, SIGHTING
from core.subjects import noun_for
from formats.annotations import BOX
from formats.spreadsheet import as_text
from movies.models import Split
from movies.storage.scratch import scratch_folder
from releases.corrected_budgets import CORRECTED, SHARES, corrected_budget
from releases.dataset import Dataset
from releases.exports.catalogue import File
from releases.manifest import MovieEntry
from releases.model_labels import share_in_words, silence_in_words
from releases.observed import Piece, labels_of, pieces_of
from releases.snapshot import PARTLY_SETTLED, PICKED
from releases.summary import contents, counted

# The movies' own columns follow these.
COLUMNS = {
    "table": ["movie", "split", "time", "individual", *BOX, "label", "source"],
    "bouts": [
        *("movie", "individual", "label", "start", "end", "duration"),
        *("cut_short", "before", "after", "source", "split"),
    ],
    "budget": [
        "movie",
        "individual",
        "label",
        "seconds",
        "share",
        "bouts",
        "seconds_in_view",
        "source",
        "split",
    ],
}
MODEL_SECONDS = ["model_seconds", "model_seconds_in_view"]
# Added where the assistant's model has labelled.
MODEL_COLUMNS = {"bouts": ["model_seconds"], "budget": [*MODEL_SECONDS, *CORRECTED]}
CORRECTED_COLUMNS = [
    "by",
    "group",
    "label",
    *CORRECTED,
    "seconds",
    "share",
    "seconds_in_view",
    *MODEL_SECONDS,
]
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
READ_BYTES = 2**20

Wording = Callable[[str], object]


class ResultsTable:
    def __init__(self, dataset: Dataset, name: str, split: str | None) -> None:
        self._dataset, self._name, self._split = dataset, name, split
        self._labels = labels_of(dataset)
        self._has_model = bool(dataset.manifest.model) and split in (None, Split.TRAIN)
        self._basis = SHARE_BASIS if name in ("budget", "corrected") else []

    def notes(self) -> list[str]:
        dataset, split = self._dataset, self._split
        notes = contents(dataset.manifest, [split] if split else Split.values)
        many = noun_for(dataset.manifest.noun).many
        if settled := sum(rows["box_id"].n_unique() for rows in dataset.tables(PARTLY_SETTLED, split)):
            notes.append(f"This table also has the {many} that are settled on those: {settled:,} in all.")
        if self._has_model:
            notes += [share_in_words(dataset.manifest), "They are in this table too, marked."]
            notes += silence_in_words(dataset.manifest)
            if self._name == "budget":
                notes.append("For corrected figures of all movies and of groups, take the corrected format.")
        if self._basis and self._has_picked_time():
            notes.append("Some shares are empty, or leave out time that would bias them. See share_note.")
        if unlinked := dataset.unlinked(split).height:
            notes.append(
                f"No person ids link the {many} on {counted(unlinked, 'keyframe')}, so they have no "
                "individual and no bouts. Import them with ids, or add their videos and check the links."
            )
        return notes

    def _has_picked_time(self) -> bool:
        has_any = next(self._dataset.tables(PICKED, self._split), None) is not None
        return has_any and any(one.observed.picked.height for one in pieces_of(self._dataset, self._split))

    def file(self, suffix: str) -> File:
        tables = self._by_groups if self._name == "corrected" else self._tables
        chunks = _parquet(tables(str)) if suffix == "parquet" else write_csv(tables(for_spreadsheets))
        return File(f"{self._name}.{suffix}", chunks)

    def _tables(self, worded: Wording) -> Iterator[pl.DataFrame]:
        """`worded` is given each of the user's texts once, and not once for each row."""
        columns = COLUMNS[self._name] + MODEL_COLUMNS.get(self._name, []) * self._has_model + self._basis
        movies = _movie_columns(self._dataset.movies, columns, worded)
        label = self._label_name(worded)
        for piece in pieces_of(self._dataset, self._split):
            names = piece.names.with_columns(
                individual=pl.Series([worded(name) for name in piece.names["individual"]], dtype=pl.String)
            )
            rows = self._rows(piece).join(names, INDIVIDUAL, "left", maintain_order="left")
            rows = rows.with_columns(label, individual=pl.coalesce("individual", pl.col("person").cast(str)))
            every = rows.to_dict() | movies[rows["movie"]].to_dict()
            yield pl.DataFrame({name: every[name] for name in (*columns, *movies.columns)})

    def _label_name(self, worded: Wording) -> pl.Expr:
        labels = {number: worded(name) for number, name in self._dataset.label_names.items()}
        return pl.col("label").replace_strict(labels, return_dtype=pl.String).cast(pl.String)

    def _by_groups(self, worded: Wording) -> Iterator[pl.DataFrame]:
        """For everyone, then by each of the movies' own columns, by movie and by named individual."""
        movies = self._dataset.movies
        pieces = [
            (activity_of(piece.observed), piece.names) for piece in pieces_of(self._dataset, self._split)
        ]
        everyone = Activity.joined([activity for activity, _ in pieces])
        of_movies: list[tuple[str, Sequence[str | None]]] = [
            ("all", ["all"] * len(movies)),
            *((name, [(movie.columns or {}).get(name) for movie in movies]) for name in column_names(movies)),
            ("movie", [movie.name for movie in movies]),
        ]
        places = pl.int_range(len(movies), eager=True)
        groupings = [
            (by, pl.DataFrame({"movie": places, "group": pl.Series(texts, dtype=pl.String)}))
            for by, texts in of_movies
        ]
        names = pl.concat(names for _, names in pieces).rename({"individual": "group"})
        for by, groups in [*groupings, ("individual", names)]:
            activity = everyone.among(groups.filter(pl.col("group") != ""))
            rows = corrected_budget(self._dataset.manifest, everyone, activity, self._labels, ["group"])
            yield rows.with_columns(
                self._label_name(worded),
                pl.col("share", *SHARES).round(6),
                by=pl.lit(worded(by)),
                group=pl.Series([worded(text) for text in rows["group"]], dtype=pl.String),
            ).select(*CORRECTED_COLUMNS, *self._basis)

    def _rows(self, piece: Piece) -> pl.DataFrame:
        observed = piece.observed
        if self._name == "table":
            rows = observed.labels.sort(*SIGHTING, *BOX, "label")
            if silence_in_words(self._dataset.manifest):  # then the model cannot say that there is no label
                rows = rows.filter(pl.col("label").is_not_null() | pl.col("source").ne_missing(MODEL))
            unlinked = observed.unlinked.with_columns(unlinked=True)
            return rows.join(unlinked, KEYFRAME, "left", maintain_order="left").with_columns(
                pl.col(BOX).round(6),
                time=seconds(pl.col("time_ms")),
                person=pl.when(pl.col("unlinked").is_null()).then("person"),
            )
        activity = activity_of(observed)
        if self._name == "budget" and self._has_model:
            rows = corrected_budget(self._dataset.manifest, activity, activity, self._labels, INDIVIDUAL)
            return rows.with_columns(pl.col("share", *SHARES).round(6))
        if self._name == "budget":
            return budget(activity, self._labels).with_columns(pl.col("share").round(6))
        return activity.bouts.with_columns(
            pl.col("before", "after").cast(pl.String),
            start=seconds(pl.col("start_ms")),
            end=seconds(pl.col("end_ms")),
            duration=seconds(LENGTH_MS),
            model_seconds=seconds(pl.col("model_ms")),
        )


def column_names(movies: Iterable[MovieEntry]) -> list[str]:
    """Sorted, since PostgreSQL does not keep the order of a JSON object's keys."""
    return sorted({name for movie in movies for name in movie.columns or ()})


def _movie_columns(movies: Sequence[MovieEntry], taken: Sequence[str], worded: Wording) -> pl.DataFrame:
    """A row for each movie. A column of the user's whose name is taken gets `movie_` before it."""
    columns = {"movie": [worded(movie.name) for movie in movies], "split": [movie.split for movie in movies]}
    for name in column_names(movies):
        title = str(worded(name))
        while title in taken or title in columns:
            title = f"movie_{title}"
        texts = ((movie.columns or {}).get(name) for movie in movies)
        columns[title] = [worded(text) if text else None for text in texts]
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def for_spreadsheets(text: str) -> object:
    """A dose of -5 is no formula, and must stay a number."""
    return text if NUMBER.fullmatch(text) else as_text(text)


def write_csv(tables: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    # All text is quoted, or a spreadsheet that splits at semicolons could start a cell inside ours.
    for number, table in enumerate(tables):
        yield table.write_csv(
            include_header=not number, quote_style="non_numeric", float_scientific=False
        ).encode()


def _parquet(tables: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """By way of the disk, so that memory holds only a few movies."""
    with scratch_folder() as folder:
        parts = []
        for number, table in enumerate(tables):
            parts.append(folder / f"{number}.parquet")
            table.write_parquet(parts[-1], compression="lz4", statistics=False)
        pl.scan_parquet(parts, glob=False).sink_parquet(folder / "whole", row_group_size=100_000)
        with (folder / "whole").open("rb") as file:
            yield from iter(partial(file.read, READ_BYTES), b"")
