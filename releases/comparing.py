"""What changed between two versions of one project."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from formats.annotations import BOX
from projects.models import Project
from releases.dataset import NO_ROWS, Dataset, open_dataset
from releases.manifest import Manifest
from releases.models import Release

PLACE = ["movie", "time_ms"]  # by the movie's id, so that renaming it changes no label


def compare(project: Project, earlier: Release, later: Release | None) -> dict[str, Any]:
    """With no later release, the project as it stands. A box that was only nudged keeps its labels."""
    with open_dataset(project, earlier) as old, open_dataset(project, later) as new:
        (old_keyframes, old_boxes, old_labels), (new_keyframes, new_boxes, new_labels) = map(
            _tables, (old, new)
        )
    pairs = _same_boxes(old_boxes, new_boxes)
    renamed = old_labels.join(pairs.select("box_id", "box_id_new"), on="box_id")
    kept = new_labels.join(
        renamed, left_on=["box_id", "action_id"], right_on=["box_id_new", "action_id"], how="semi"
    )
    before, after, same = (
        dict(labels["action_id"].value_counts().iter_rows()) for labels in (old_labels, new_labels, kept)
    )
    classes = [
        {"id": number, "name": name, **_change(*(counts.get(number, 0) for counts in (before, after, same)))}
        for number, name in sorted((old.label_names | new.label_names).items())
    ]
    moved = pl.any_horizontal(pl.col(name) != pl.col(f"{name}_new") for name in BOX)
    return {
        "keyframes": _change(
            old_keyframes.height, new_keyframes.height, old_keyframes.join(new_keyframes, on=PLACE).height
        ),
        "boxes": _change(old_boxes.height, new_boxes.height, pairs.height),
        "labels": _change(old_labels.height, new_labels.height, kept.height),
        "moved_boxes": pairs.filter(moved).height,
        "relinked_boxes": pairs.filter(pl.col("person_id") != pl.col("person_id_new")).height,
        "classes": [entry for entry in classes if entry["added"] or entry["removed"]],
        "changes": [*_movie_changes(old.manifest, new.manifest), *_setting_changes(old, new)],
    }


def _change(before: int, after: int, same: int) -> dict[str, int]:
    return {"before": before, "after": after, "added": after - same, "removed": before - same}


def _tables(dataset: Dataset) -> list[pl.DataFrame]:
    """Its keyframes, boxes and labels, each once."""
    ids = {movie.name: movie.id for movie in dataset.movies}
    keyframes, boxes, labels = [], [], []
    for batch in chain([NO_ROWS], dataset.batches()):
        rows = batch.with_columns(movie=pl.col("video_id").replace_strict(ids, return_dtype=pl.Int64))
        keyframes.append(rows.select(PLACE).unique())
        boxes.append(rows.select("box_id", *PLACE, *BOX, "person_id").drop_nulls().unique("box_id"))
        labels.append(rows.select("box_id", "action_id").drop_nulls())
    return [pl.concat(parts) for parts in (keyframes, boxes, labels)]


def _same_boxes(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pairs them by id, and the rest by their corners: a box may be deleted and then imported again."""
    by_id = old.join(new, on="box_id", suffix="_new", coalesce=False)
    gone, come = (
        boxes.join(by_id, on="box_id", how="anti").unique([*PLACE, *BOX], keep="first")
        for boxes in (old, new)
    )
    return pl.concat([by_id, gone.join(come, on=[*PLACE, *BOX], suffix="_new", coalesce=False)])


def _movie_changes(old: Manifest, new: Manifest) -> Iterator[str]:
    before = {movie.id: movie for movie in old.movies}
    for movie in new.movies:
        was = before.pop(movie.id, None)
        if was is None:
            yield f"Movie {movie.name} was added to {movie.split}."
            continue
        if was.name != movie.name:
            yield f"Movie {was.name} was renamed {movie.name}."
        if was.split != movie.split:
            yield f"Movie {movie.name} moved from {was.split} to {movie.split}."
    for movie in before.values():
        yield f"Movie {movie.name} was removed from {movie.split}."


def _setting_changes(old: Dataset, new: Dataset) -> Iterator[str]:
    for split, preset in new.manifest.presets.items():
        if old.manifest.presets.get(split, preset) != preset:
            yield f"The protocol for {split} went from {old.manifest.presets[split]} to {preset}."
    before = {label.id: label for label in old.manifest.labels}
    old_scored, new_scored = old.benchmark_classes, new.benchmark_classes
    for label in new.manifest.labels:
        was = before.pop(label.id, None)
        if was is None:
            yield f"Class “{label.name}” was added."
            continue
        if was.name != label.name:
            yield f"Class “{was.name}” was renamed “{label.name}”."
        if (was.group, was.definition) != (label.group, label.definition):
            yield f"Class “{label.name}” has a new group or definition."
        if was.retired != label.retired:
            yield f"Class “{label.name}” was {'retired' if label.retired else 'brought back'}."
        if new.release and (label.id in old_scored) != (label.id in new_scored):
            yield f"Class “{label.name}” {'joined' if label.id in new_scored else 'left'} the benchmark."
    for label in before.values():
        yield f"Class “{label.name}” is not in the vocabulary."
