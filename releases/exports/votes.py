"""Raw votes, as a table for each split that is safe to open in a spreadsheet."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from formats.annotations import BOX
from formats.spreadsheet import write_spreadsheet
from releases.dataset import Dataset
from releases.exports.ava import label_maps
from releases.exports.catalogue import File
from releases.snapshot import VOTES
from releases.votes import SCHEMA

HEADER = ["timestamp" if name == "time_ms" else name for name in SCHEMA]


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    return ["The votes cover every keyframe, settled or not."]


def files(dataset: Dataset, splits: list[str], with_notes: bool) -> Iterator[File]:
    yield from label_maps(dataset)
    for split in splits:
        yield File(f"{split}_votes.csv", write_spreadsheet(HEADER, _rows(dataset, split, with_notes)))


def _rows(dataset: Dataset, split: str, with_notes: bool) -> Iterator[tuple[Any, ...]]:
    for votes in dataset.tables(VOTES, split):
        shown = pl.col("time_ms") / 1000, pl.col(BOX).round(3), pl.col("other").cast(pl.Int8)
        yield from votes.with_columns(*shown, note="note" if with_notes else pl.lit("")).iter_rows()
