"""What `tercet.clips.ClipDataset` needs beside the videos. Footage is not frozen, so later flags count."""

import io
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl

from movies.models import Keyframe, Movie
from releases.dataset import NO_ROWS, Dataset
from releases.exports.catalogue import File


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    described = description(dataset, splits)
    yield File("clips.json", [json.dumps(described, ensure_ascii=False, indent=1).encode()])
    for split in splits:
        rows = pl.concat([NO_ROWS, *dataset.batches(split)])
        # Boxes are counted afresh, so that equal projects give equal files.
        box = pl.when(pl.col("box_id").is_not_null()).then(pl.col("box_id").rle_id())
        tables = {split: rows.with_columns(box), f"{split}_not_asked": dataset.not_asked(split)}
        for name, table in tables.items():
            table.write_parquet(packed := io.BytesIO())
            yield File(f"{name}.parquet", [packed.getvalue()])


def description(dataset: Dataset, splits: list[str]) -> dict[str, Any]:
    """The classes in use, and those movies whose video the project has now."""
    entries = {movie.id: movie for movie in dataset.movies if movie.split in splits}
    movies = Movie.objects.filter(cut_to_ms__gt=0).in_bulk(list(entries))
    withheld = defaultdict(list)
    projects = {movie.project_id for movie in movies.values()}
    hidden = Keyframe.objects.filter(movie__project__in=projects).exclude(status=Keyframe.Status.OPEN)
    for pk, time_ms in hidden.order_by("time_ms").values_list("movie", "time_ms"):
        withheld[pk].append(time_ms)
    return {
        "splits": splits,
        "classes": [asdict(label) for label in dataset.manifest.labels if not label.retired],
        "movies": [
            {
                "name": entry.name,
                "split": entry.split,
                "file_name": movie.file_name,
                "sha256": movie.sha256,
                "start_ms": movie.cut_from_ms,
                "end_ms": movie.cut_to_ms,
                "interval_ms": entry.interval_ms,
                "withheld_ms": withheld[pk],
            }
            for pk, entry in entries.items()
            if (movie := movies.get(pk))
        ],
    }
