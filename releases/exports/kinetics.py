"""AVA-Kinetics' form, in which a keyframe found empty is a row of the ground truth."""

from collections.abc import Iterator

from formats.ava import write_kinetics
from releases.dataset import Dataset
from releases.exports.ava import label_maps, model_files, side_files
from releases.exports.catalogue import File


def files(dataset: Dataset, splits: list[str], with_model: bool = False) -> Iterator[File]:
    yield from label_maps(dataset)
    yield from model_files(dataset, write_kinetics) if with_model else ()
    for split in splits:
        yield File(f"{split}.csv", write_kinetics(dataset.batches(split)))
        yield from side_files(dataset, split)
