"""AVA's own files."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from formats.ava import write_ava, write_boxes, write_exclusions
from formats.labelmap import LABEL_TYPES, Label, write_label_map
from releases.dataset import Dataset
from releases.datasheet import held_back_notice
from releases.exports.catalogue import File
from releases.model_labels import MODEL_FILE, MODEL_README, share_in_words, silence_in_words
from releases.snapshot import EXCLUDED
from releases.summary import CLASS_ZERO


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    return [CLASS_ZERO] if 0 in dataset.label_names else []


def files(dataset: Dataset, splits: list[str], with_model: bool = False) -> Iterator[File]:
    yield from label_maps(dataset)
    yield from model_files(dataset, write_ava) if with_model else ()
    for split in splits:
        yield File(f"{split}.csv", write_ava(dataset.batches(split)))
        yield from side_files(dataset, split)
        yield from empty_keyframes(dataset, split)


def empty_keyframes(dataset: Dataset, split: str) -> Iterator[File]:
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


def model_files(
    dataset: Dataset, write: Callable[[Iterable[pl.DataFrame]], Iterator[bytes]]
) -> Iterator[File]:
    """AVA's columns have no place for a mark, so the model's keyframes are kept out of train.csv."""
    paragraphs = [
        f"# {MODEL_FILE} is not ground truth",
        share_in_words(dataset.manifest),
        "The file has those keyframes, with any labels that people gave others on them. Most of its boxes "
        "and links are unchecked. To train on it, append it to train.csv, and do not use "
        "train_excluded_timestamps.csv, which lists its keyframes. Never score against it.",
        *silence_in_words(dataset.manifest),
    ]
    yield File(MODEL_README, ["\n\n".join(paragraphs).encode(), b"\n"])
    yield File(MODEL_FILE, write(dataset.model_batches()))


def side_files(dataset: Dataset, split: str) -> Iterator[File]:
    yield File(f"{split}_excluded_timestamps.csv", write_exclusions(dataset.tables(EXCLUDED, split)))
    if dataset.manifest.counts[split].unlabelled_boxes:
        unlabelled = (batch.filter(pl.col("action_id").is_null()) for batch in dataset.batches(split))
        yield File(f"{split}_unlabelled_people.csv", write_boxes(unlabelled))
