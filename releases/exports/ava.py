"""AVA's own files."""

from collections.abc import Iterator

import polars as pl

from formats.ava import write_ava, write_boxes, write_exclusions
from formats.labelmap import LABEL_TYPES, Label, write_label_map
from releases.dataset import Dataset
from releases.datasheet import held_back_notice
from releases.exports.catalogue import File
from releases.snapshot import EXCLUDED
from releases.summary import CLASS_ZERO


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    return [CLASS_ZERO] if 0 in dataset.label_names else []


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    yield from label_maps(dataset)
    for split in splits:
        yield File(f"{split}.csv", write_ava(dataset.batches(split)))
        yield from side_files(dataset, split)
        if dataset.manifest.counts[split].empty_keyframes:
            empty = (batch.filter(pl.col("box_id").is_null()) for batch in dataset.batches(split))
            yield File(f"{split}_empty_keyframes.csv", write_exclusions(empty))


def label_maps(dataset: Dataset) -> Iterator[File]:
    if notice := held_back_notice(dataset):
        yield File("README.md", ["\n".join(["# Classes held back", "", *notice, ""]).encode()])
    labels = [
        Label(
            label.id, label.name, label.group.lower() if label.group.lower() in LABEL_TYPES else label.group
        )
        for label in dataset.manifest.labels
        if label not in dataset.held_back
    ]
    yield File("label_map.pbtxt", [write_label_map(labels, "label")])
    if dataset.release:
        scored = [Label(*entry) for entry in dataset.benchmark_classes.items()]
        yield File("benchmark_classes.pbtxt", [write_label_map(scored, "item")])


def side_files(dataset: Dataset, split: str) -> Iterator[File]:
    yield File(f"{split}_excluded_timestamps.csv", write_exclusions(dataset.tables(EXCLUDED, split)))
    if dataset.manifest.counts[split].unlabelled_boxes:
        unlabelled = (batch.filter(pl.col("action_id").is_null()) for batch in dataset.batches(split))
        yield File(f"{split}_unlabelled_people.csv", write_boxes(unlabelled))
