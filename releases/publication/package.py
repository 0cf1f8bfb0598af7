"""A release as one download that is ready to publish. It never reads the votes, where notes and names are."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import polars as pl

from core.errors import BadInput
from formats.annotations import BOX, KEYFRAME
from projects.models import Project
from releases.dataset import Dataset, open_dataset
from releases.datasheet import DATASHEET, datasheet, held_back_notice, markdown_text
from releases.exports import ava
from releases.exports.catalogue import CROISSANT, File
from releases.exports.export import check_model_labels, with_sums
from releases.exports.footage import WITHHELD, keyframes_now
from releases.exports.tables import column_names, for_spreadsheets, write_csv
from releases.model_labels import MODEL_FILE, MODEL_README
from releases.models import Release
from releases.publication.clips import Clip, clip_bytes, clips_of
from releases.publication.metadata import (
    FLOAT,
    INTEGER,
    TEXT,
    About,
    Column,
    Table,
    citation_file,
    croissant,
)
from releases.publication.terms import Terms
from releases.snapshot import EXCLUDED, ROWS
from releases.summary import contents, counted, late_label_notes

VIDEO_ID = Column("video_id", TEXT, "The movie.")
SPLIT = Column("split", TEXT, "train, val or test.")
ACTION_ID = Column("action_id", INTEGER, "The class's id.")
LABELS = Table(
    "labels",
    "Ground truth, with a row for each label of each box. A box with no label has one row with no class, "
    "and a keyframe with nobody in view has one with no box.",
    [
        VIDEO_ID,
        SPLIT,
        Column("time", FLOAT, "The keyframe, in seconds from the movie's start."),
        *(Column(side, FLOAT, "The box, from 0 to 1 from the picture's top left.") for side in BOX),
        Column("person_id", INTEGER, "The same throughout a movie for one individual. Empty if not linked."),
        ACTION_ID,
        Column("label", TEXT, "The class's name."),
        Column("clip", TEXT, "The file that shows the keyframe, if any does."),
        Column("clip_time", FLOAT, "The keyframe, in seconds from that file's start."),
    ],
)
CLASSES = Table(
    "classes",
    "The vocabulary.",
    [ACTION_ID, *(Column(name, TEXT, f"The class's {name}.") for name in ("name", "group", "definition"))],
)
CLIPS = Table(
    "clips",
    "Each video file's place in its movie.",
    [
        Column("clip", TEXT, "The file."),
        VIDEO_ID,
        *(Column(edge, FLOAT, "In seconds from the movie's start.") for edge in ("start", "end")),
    ],
)
CLIP_SCHEMA = {"clip": pl.String, "video_id": pl.String, "start_ms": pl.Int64, "end_ms": pl.Int64}


class LessWithheld(Dataset):
    """The keyframes that were flagged or excluded after the release was frozen join its exclusions."""

    def __init__(self, dataset: Dataset) -> None:
        vars(self).update(vars(dataset))
        # The model's keyframes are among the exclusions.
        tables = chain(dataset.tables(ROWS), dataset.tables(EXCLUDED))
        self._withheld = pl.concat(keyframes_now(rows, self.movies, WITHHELD) for rows in tables)
        self.withdrawn = pl.concat(
            rows.select(KEYFRAME).unique().join(self._withheld, KEYFRAME, "semi")
            for rows in dataset.tables(ROWS)
        )

    def _read(self, name: str) -> pl.DataFrame:
        table = super()._read(name)
        if f"/{EXCLUDED}/" not in name:
            return table.join(self._withheld, KEYFRAME, "anti", maintain_order="left")
        rows = super()._read(name.replace(f"/{EXCLUDED}/", f"/{ROWS}/"))
        return pl.concat([table, self.withdrawn.join(rows, KEYFRAME, "semi")]).sort(KEYFRAME)


class Publication:
    """Raises BadInput when it is made, before any file is, if the release cannot be published so."""

    def __init__(self, frozen: Dataset, terms: Terms) -> None:
        release, manifest = frozen.release, frozen.manifest
        assert release and release.frozen
        self._frozen, self._terms, self._splits = frozen, terms, list(manifest.counts)
        known = column_names(manifest.movies)
        if unknown := [name for name in terms.columns if name not in known]:
            raise BadInput(f"{release} has no column “{unknown[0]}”. It has: {', '.join(known) or 'none'}.")
        if terms.model_labels:
            check_model_labels(frozen, self._splits)
        current = LessWithheld(frozen)
        self._dataset = current.for_ava_files(self._splits)
        self._clips = list(self._plan_clips()) if terms.clips else []
        self._places = pl.DataFrame(
            [(clip.name, clip.movie.name, clip.start_ms, clip.end_ms) for clip in self._clips],
            CLIP_SCHEMA,
            orient="row",
        )
        self.notes = list(self._notes(current.withdrawn.height))
        kind = "whole scenes" if manifest.whole_scene else f"each {manifest.subject}, with boxes,"
        description = f"Action labels for {kind} on keyframes of video."
        title = terms.title or manifest.project
        self._about = About(title, description, release.name, release.frozen.date(), terms)

    def _plan_clips(self) -> Iterator[Clip]:
        by_model = self._dataset.model_batches() if self._terms.model_labels else ()
        keyframes = pl.concat(
            rows.select(KEYFRAME).unique() for rows in chain(self._dataset.batches(), by_model)
        )
        times = keyframes.sort(KEYFRAME).partition_by("video_id", as_dict=True)
        for movie in self._dataset.movies:
            if (movie.name,) in times:
                yield from clips_of(movie, times[movie.name,]["time_ms"].to_list())

    def _notes(self, withdrawn: int) -> Iterator[str]:
        manifest = self._frozen.manifest
        yield "The release has " + " ".join(contents(manifest))
        yield from late_label_notes(manifest, self._splits)
        if withdrawn:
            yield (
                f"Flagged or excluded since it was frozen: {counted(withdrawn, 'keyframe')}. Neither their "
                "labels nor their footage are here, though the data sheet counts them."
            )
        if self._clips:
            sound = "with any sound" if self._terms.sound else "without sound"
            yield f"The footage is in {counted(len(self._clips), 'clip')}, {sound}."
        placed = (self._placed(rows.select(KEYFRAME).unique()) for rows in self._dataset.batches())
        if not self._terms.clips:
            yield "No footage is included."
        elif unseen := sum(rows["clip"].null_count() for rows in placed):
            yield f"Labels come without footage on {counted(unseen, 'keyframe')}, for lack of a video."
        if self._terms.model_labels:
            yield f"A model's labels are apart, in {MODEL_FILE}. Read {MODEL_README} first."
        elif manifest.model:
            yield "The model's labels, which the data sheet describes, are left out."

    def files(self) -> Iterator[File]:
        """Each must be read to its end before the next."""
        return with_sums(self._files())

    def _files(self) -> Iterator[File]:
        terms, tables, digests = self._terms, list(self._tables()), dict[str, str]()

        def hashed(path: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
            digest = hashlib.sha256()
            for chunk in chunks:
                digest.update(chunk)
                yield chunk
            digests[path] = digest.hexdigest()

        described = [table for table, _ in tables]
        licence = f"This dataset is licensed under {terms.licence}: <{terms.licence_url}>"
        yield File("README.md", [self._readme(described, licence).encode()])
        yield File("LICENSE.md", [f"SPDX-License-Identifier: {terms.licence}\n\n{licence}\n".encode()])
        yield File("CITATION.cff", [citation_file(self._about).encode()])
        yield File(DATASHEET, [datasheet(self._frozen, terms.names).encode()])
        in_ava = ava.files(self._dataset, self._splits, terms.model_labels)
        yield from (file for file in in_ava if file.name != "README.md")
        for table, rows in tables:
            yield File(table.path, hashed(table.path, write_csv(rows)))
        yield File(CROISSANT, [croissant(self._about, described, digests, bool(self._clips)).encode()])
        for clip in self._clips:
            yield File(clip.name, clip_bytes(clip, terms.sound))

    def _tables(self) -> Iterator[tuple[Table, Iterable[pl.DataFrame]]]:
        dataset = self._dataset
        yield LABELS, self._labels()
        classes = [
            (label.id, *(for_spreadsheets(text) for text in (label.name, label.group, label.definition)))
            for label in dataset.manifest.labels
            if label.id in dataset.label_names
        ]
        yield CLASSES, [pl.DataFrame(classes, [column.name for column in CLASSES.columns], orient="row")]
        columns = [VIDEO_ID, SPLIT]
        cells: list[list[object]] = [[movie.name, movie.split] for movie in dataset.movies]
        for name in self._terms.columns:
            heading = re.sub(r"\W+", "_", name)  # it is also part of the field's id
            while heading in (column.name for column in columns):
                heading = f"movie_{heading}"
            columns.append(Column(heading, TEXT, f"The movie's “{name}”."))
            for row, movie in zip(cells, dataset.movies, strict=True):
                row.append(for_spreadsheets((movie.columns or {}).get(name, "")))
        movies = pl.DataFrame(cells, [column.name for column in columns], orient="row")
        yield Table("movies", "The movies.", columns), [movies]
        if self._clips:
            edges = {edge: _seconds(pl.col(f"{edge}_ms")) for edge in ("start", "end")}
            yield CLIPS, [self._places.select("clip", "video_id", **edges)]

    def _labels(self) -> Iterator[pl.DataFrame]:
        names = {number: for_spreadsheets(name) for number, name in self._dataset.label_names.items()}
        for split in self._splits:
            unlinked = self._dataset.unlinked(split).with_columns(unlinked=True)
            for batch in self._dataset.batches(split):
                rows = self._placed(batch).join(unlinked, KEYFRAME, "left", maintain_order="left")
                yield rows.with_columns(
                    pl.col(BOX).round(6),
                    split=pl.lit(split),
                    time=_seconds(pl.col("time_ms")),
                    person_id=pl.when(pl.col("unlinked").is_null()).then("person_id"),
                    label=pl.col("action_id").replace_strict(names, default=None, return_dtype=pl.String),
                    clip_time=_seconds(pl.col("time_ms") - pl.col("start_ms")),
                ).select(column.name for column in LABELS.columns)

    def _placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds the `clip` that shows each keyframe, and its `start_ms`."""
        keyframes = rows.select(KEYFRAME).unique().sort(KEYFRAME)
        nearest = keyframes.join_asof(
            self._places, left_on="time_ms", right_on="start_ms", by="video_id", check_sortedness=False
        )
        within = nearest.filter(pl.col("time_ms") < pl.col("end_ms"))
        return rows.join(within, KEYFRAME, "left", maintain_order="left")

    def _readme(self, tables: list[Table], licence: str) -> str:
        about = self._about
        files = {
            DATASHEET: "Where the data is from, how it was labelled, and its figures.",
            **{table.path: table.description for table in tables},
            "SPLIT.csv": "The same labels in AVA's format, with its side files and label_map.pbtxt.",
            **({"clips/": "The footage around the keyframes, as H.264."} if self._clips else {}),
            CROISSANT: "The tables and their columns, described in Croissant.",
            "SHA256SUMS": "Checks a copy, with `sha256sum -c SHA256SUMS`.",
        }
        blocks = [
            f"# {markdown_text(about.title)}, version {markdown_text(about.version)}",
            markdown_text(about.description),
            licence,
            f"Cite it as: {markdown_text(about.citation)}",
            "## Contents",
            markdown_text(" ".join(self.notes)),
            "\n".join(["| File | Holds |", "|---|---|", *(f"| `{n}` | {t} |" for n, t in files.items())]),
            "\n".join(held_back_notice(self._dataset)[:-3]),  # less its advice to the project's admin
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"


def _seconds(time_ms: pl.Expr) -> pl.Expr:
    return (time_ms / 1000).round(3)


@contextmanager
def open_publication(project: Project, release: Release, terms: Terms) -> Iterator[Publication]:
    with open_dataset(project, release) as dataset:
        yield Publication(dataset, terms)
