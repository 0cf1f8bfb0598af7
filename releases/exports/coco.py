"""COCO's detection format with the stills, in the folders that FiftyOne expects."""

import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count
from typing import IO, Any

import polars as pl
from PIL import Image

from core.errors import BadInput
from formats.annotations import BOX, KEYFRAME
from movies.files import read_whole, still_name
from movies.mends import mend_now
from releases.dataset import Dataset
from releases.datasheet import held_back_notice
from releases.exports.archives import chunks_of
from releases.exports.catalogue import File
from releases.exports.footage import PICTURED, keyframes_now, require_files
from releases.manifest import MovieEntry
from releases.summary import counted

NO_LABEL = "(no label)"


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    pictured = 0
    for movie, rows in chain.from_iterable(_pictured(dataset, split) for split in splits):
        times = rows["time_ms"].unique()
        require_files(movie, (still_name(movie.id, time_ms) for time_ms in times))
        pictured += len(times)
    if not pictured:
        raise BadInput("COCO comes with the stills, and no settled keyframe has one. Add the movies' videos.")
    lacking = sum(dataset.manifest.counts[split].keyframes for split in splits) - pictured
    note = f"Of those, left out {counted(lacking, 'keyframe')} with no still, or flagged or excluded since."
    return [note] if lacking else []


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    if notice := held_back_notice(dataset):
        yield File("README.md", ["\n".join(["# Classes held back", "", *notice, ""]).encode()])
    for split in splits:
        with tempfile.TemporaryFile() as images, tempfile.TemporaryFile() as annotations:
            yield from _stills(dataset, split, images, annotations)
            about = {"description": f"{dataset.manifest.project}, {split}"}
            about |= {"version": dataset.release.name} if dataset.release else {}
            head = json.dumps({"info": about, "licenses": [], "categories": _categories(dataset)})
            chunks = chain(
                [head[:-1].encode(), b',\n"images": [\n'],
                chunks_of(images),
                [b'],\n"annotations": [\n'],
                chunks_of(annotations),
                [b"]}\n"],
            )
            yield File(f"{split}/labels.json", chunks)


def _pictured(dataset: Dataset, split: str) -> Iterator[tuple[MovieEntry, pl.DataFrame]]:
    movies = {movie.name: movie for movie in dataset.movies}
    for batch in dataset.batches(split):
        shown = batch.join(
            keyframes_now(batch, dataset.movies, PICTURED), KEYFRAME, "semi", maintain_order="left"
        )
        for (name,), rows in shown.group_by("video_id", maintain_order=True):
            yield movies[name], rows


def _no_label_id(dataset: Dataset) -> int:
    return max((label.id for label in dataset.manifest.labels), default=0) + 1


def _categories(dataset: Dataset) -> list[dict[str, Any]]:
    labels = [label for label in dataset.manifest.labels if label.id in dataset.label_names]
    listed = [{"id": label.id, "name": label.name, "supercategory": label.group} for label in labels]
    if any(counts.unlabelled_boxes for counts in dataset.manifest.counts.values()):
        listed.append({"id": _no_label_id(dataset), "name": NO_LABEL, "supercategory": NO_LABEL})
    return listed


def _stills(dataset: Dataset, split: str, images: IO[bytes], annotations: IO[bytes]) -> Iterator[File]:
    """On the way it writes their entries. A COCO annotation has one category, so each label gets its own."""
    unlinked, no_label = dataset.unlinked(split).with_columns(unlinked=True), _no_label_id(dataset)
    image_ids, annotation_ids, box_ids = count(1), count(1), count(1)
    for movie, rows in _pictured(dataset, split):
        by_time = defaultdict(list)  # a table for each keyframe would cost more than its still
        for row in rows.join(unlinked, KEYFRAME, "left", maintain_order="left").iter_rows(named=True):
            by_time[row["time_ms"]].append(row)
        for time_ms, own in by_time.items():
            stored, name = still_name(movie.id, time_ms), f"{movie.name}_{time_ms:09}.jpg"
            jpeg = read_whole(stored) or mend_now(movie.id, stored)
            yield File(f"{split}/data/{name}", [jpeg])
            (width, height), image_id = Image.open(io.BytesIO(jpeg)).size, next(image_ids)
            image = {"id": image_id, "file_name": name, "width": width, "height": height}
            _append(images, image | {"video_id": movie.name, "timestamp": time_ms / 1000})
            numbers: dict[int, int] = {}
            for row in (row for row in own if row["box_id"] is not None):
                if row["box_id"] not in numbers:
                    numbers[row["box_id"]] = next(box_ids)
                x1, y1, x2, y2 = (
                    round(row[side] * size, 2) for side, size in zip(BOX, (width, height) * 2, strict=True)
                )
                annotation = {
                    "id": next(annotation_ids),
                    "image_id": image_id,
                    "category_id": no_label if row["action_id"] is None else row["action_id"],
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "area": round((x2 - x1) * (y2 - y1), 2),
                    "iscrowd": 0,
                    "box_id": numbers[row["box_id"]],
                }
                _append(
                    annotations, annotation | ({} if row["unlinked"] else {"person_id": row["person_id"]})
                )


def _append(entries: IO[bytes], entry: dict[str, Any]) -> None:
    entries.write(b",\n" * bool(entries.tell()) + json.dumps(entry).encode())
