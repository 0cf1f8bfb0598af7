"""Finds the files to import in what the user named: files, folders and zip archives."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from bouts.observations import MODEL
from core.errors import BadInput
from formats.annotations import KEYFRAME
from formats.ava import TIME_MS, TIMESTAMP, VIDEO
from formats.mot import names_classes
from formats.table import Column, read_table
from movies.models import Split
from movies.storage.scratch import scratch_folder
from releases.exports.catalogue import CROISSANT, SUMS, SUMS_HEADING
from releases.model_labels import MODEL_FILE, MODEL_README

SUFFIXES = (".csv", ".tsv", ".txt", ".pbtxt", ".xml", ".json", ".pkl", ".pickle", ".boris", ".eaf")
COMPANIONS = (SUMS, "datasheet.md", "README.md", "seqinfo.ini", MODEL_README)
# A trainer's bundle gives movies other ids and times, and lists them in this file.
BUNDLE_KEYFRAMES, BUNDLE_HEADING = "keyframes.csv", "video_id,timestamp,movie,movie_timestamp"
MOST_GIGABYTES = 4
MOST_ENTRIES = 1_000_000

TABLE, EXCLUDED, EMPTY, UNLABELLED = "", "_excluded_timestamps", "_empty_keyframes", "_unlabelled_people"
EXPORTED_NAME = re.compile(rf"({'|'.join(Split.values)})({EXCLUDED}|{EMPTY}|{UNLABELLED}|)\.csv")


@dataclass(frozen=True)
class Source:
    path: Path
    # What its name says, where that is one that exports use.
    split: str | None = None
    role: str | None = None
    from_export: bool = False


@contextmanager
def open_sources(paths: Sequence[Path]) -> Iterator[list[Source]]:
    with scratch_folder() as scratch:
        files: list[Path] = []
        for number, path in enumerate(paths):
            if path.is_dir():
                files += _files_in(path, path.resolve().name)
            elif path.suffix.lower() == ".zip":
                files += _files_in(_unpacked(path, Path(scratch, str(number), path.stem)), path.name)
            elif path.name not in COMPANIONS:
                files.append(path)
        files = [file for file in files if not names_classes(file) and not _lists_bundle(file)]
        by_model = [file for file in files if Path(MODEL_FILE).stem in file.name]
        if named := [file.name for file in by_model if file in paths and by_model == files]:
            raise BadInput(f"{named[0]} holds a model's labels, which are never imported as ground truth.")
        files = [file for file in files if file not in by_model]
        if not files:
            raise BadInput(f"{paths[0].name} holds no labels, boxes or label map.")
        yield [_source(file) for file in dict.fromkeys(files)]


def _files_in(folder: Path, name: str) -> list[Path]:
    for top in (folder, *filter(Path.is_dir, folder.iterdir())):
        if _lists_bundle(top / BUNDLE_KEYFRAMES):
            raise BadInput(
                f"{name} is a trainer's bundle. Import files from its annotations folder, with its "
                f"{BUNDLE_KEYFRAMES}, or better an export in AVA's format."
            )
        if any(file.stem.isdigit() for file in top.glob("*/*/*.txt")):
            return [top]  # boxes by frame, as CLASS/VIDEO/00001.txt
        if (top / CROISSANT).is_file() and _is_export(top):  # its other tables repeat AVA's files
            return sorted(file for file in top.iterdir() if file.suffix in (".csv", ".pbtxt"))
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and file.parent.name != "seqmaps"
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and not (file.name == "det.txt" and (file.parents[1] / "gt/gt.txt").exists())
    ]
    if not files:
        raise BadInput(f"{name} holds no file that can be imported: {', '.join(SUFFIXES)}.")
    return files


def _unpacked(path: Path, folder: Path) -> Path:
    folder.mkdir(parents=True)
    try:
        with ZipFile(path) as archive:
            wanted = [
                e for e in archive.infolist() if e.filename.lower().endswith((*SUFFIXES, ".ini", "sums"))
            ]
            if len(wanted) > MOST_ENTRIES or sum(e.file_size for e in wanted) > MOST_GIGABYTES * 2**30:
                raise BadInput(
                    f"{path.name} unpacks to more than {MOST_GIGABYTES} GB or {MOST_ENTRIES:,} files. "
                    "Import it in parts."
                )
            archive.extractall(folder, wanted)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise BadInput(f"{path.name} is damaged, has a password, or is not a zip archive.") from error
    return folder


def _source(path: Path) -> Source:
    if match := EXPORTED_NAME.fullmatch(path.name):
        return Source(path, match[1], match[2], _is_export(path.parent))
    if path.suffix == ".xml" and path.parent.name in Split.values and _is_export(path.absolute().parents[1]):
        return Source(path, path.parent.name)
    tracks = re.search(rf"/({'|'.join(Split.values)})/[^/]+/gt/gt\.txt$", path.absolute().as_posix())
    return Source(path, tracks[1] if tracks and _is_export(path.absolute().parents[3]) else None)


def on_movies_clocks(source: Source, rows: pl.DataFrame) -> pl.DataFrame:
    """Takes the rows of a file in a trainer's bundle back to the movies and times that they came from.

    It leaves out those that a model labelled.
    """
    lists = [folder / BUNDLE_KEYFRAMES for folder in source.path.absolute().parents[:2]]
    if not (listed := next(filter(_lists_bundle, lists), None)):
        return rows
    columns = [VIDEO, TIMESTAMP, Column("movie"), Column("movie_timestamp", "number")]
    places = read_table(listed, [*columns, Column("source", required=False)]).select(
        "video_id",
        TIME_MS,
        "movie",
        "source",
        movie_ms=(pl.col("movie_timestamp") * 1000).round().cast(pl.Int64),
    )
    placed = rows.join(places.unique(KEYFRAME), on=KEYFRAME, how="left", maintain_order="left")
    if placed["movie"].has_nulls():
        raise BadInput(
            f"{source.path.name} is in a trainer's bundle, but has keyframes that {listed.name} lacks."
        )
    placed = placed.filter(pl.col("source").ne_missing(MODEL))
    return placed.with_columns(video_id="movie", time_ms="movie_ms").drop("movie", "movie_ms", "source")


def _lists_bundle(path: Path) -> bool:
    return path.name == BUNDLE_KEYFRAMES and _starts_with(path, BUNDLE_HEADING)


def _is_export(folder: Path) -> bool:
    return _starts_with(folder / SUMS, SUMS_HEADING)


def _starts_with(path: Path, heading: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(heading)) == heading.encode()
