"""Takes detections that were made on a bundle back to the project's movies, times and classes."""

from collections.abc import Iterable, Iterator

import polars as pl

from core.errors import BadInput
from formats.annotations import KEYFRAME
from releases.dataset import Dataset
from releases.exports import mmaction2, slowfast
from releases.exports.bundles import Bundle

TRAINERS = {"slowfast": slowfast.TRAINER, "mmaction2": mmaction2.TRAINER}


def unbundled(batches: Iterable[pl.DataFrame], dataset: Dataset, trainer: str) -> Iterator[pl.DataFrame]:
    """Drops rows on keyframes that the bundle lacks, whose times would mean something else here."""
    bundle = Bundle(dataset, list(dataset.manifest.counts), TRAINERS[trainer])
    places = pl.concat(
        rows.select(*KEYFRAME, "movie", "movie_ms").unique()
        for split in bundle.splits
        for rows in bundle.rows(split)
    )
    ours = {new: old for old, new in bundle.class_ids.items()}
    # A trainer may score classes that the bundle does not have. -1 is in no vocabulary.
    action_id = pl.col("action_id").replace_strict(ours, default=pl.when(pl.col("action_id") >= 0).then(-1))
    placed = 0
    for batch in batches:
        rows = batch.join(places, on=KEYFRAME, maintain_order="left")
        placed += rows.height
        yield rows.with_columns(action_id, video_id="movie", time_ms="movie_ms")
    if not placed:
        raise BadInput(
            f"No detection's video id and timestamp are in the {bundle.trainer.name} bundle of "
            f"{dataset.release}. If the file has the project's own, upload it as such."
        )
