"""Ground truth as scores and statistics need it, from files or from a project."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from evaluation.timeline import movie_intervals
from formats.annotations import KEYFRAME, SCHEMA, Annotations
from formats.ava import read_ava, read_exclusions
from formats.person_ids import numbered_boxes

if TYPE_CHECKING:
    from releases.dataset import Dataset


@dataclass(frozen=True)
class GroundTruth(Annotations):
    """Annotations, with what their rows cannot say."""

    intervals_ms: dict[str, int] = field(default_factory=dict)  # by video id
    # Of a project: the split of each of its movies, in words.
    splits: dict[str, str] | None = None
    # Every box is the whole picture, so only its person id tells one individual from another.
    whole_scene: bool = False


def as_truth(annotations: Annotations) -> GroundTruth:
    if isinstance(annotations, GroundTruth):
        return annotations
    return GroundTruth(**vars(annotations), intervals_ms=movie_intervals(annotations.keyframes()))


def truth_in_file(path: Path) -> GroundTruth:
    """With the keyframes that an export keeps in files beside it, since AVA's form has no row for them."""
    truth = read_ava(path)
    rows, empty, excluded, notes = [truth.rows], [truth.empty_keyframes], [], list(truth.notes)
    for kind in ("empty_keyframes", "unlabelled_people"):
        if (beside := path.with_name(f"{path.stem}_{kind}.csv")).is_file():
            more = read_ava(beside)
            rows.append(more.rows)
            empty.append(more.empty_keyframes)
            notes.append(f"The ground truth includes {beside.name}, which lies beside {path.name}.")
    if (beside := path.with_name(f"{path.stem}_excluded_timestamps.csv")).is_file():
        excluded.append(read_exclusions(beside))
    boxes = pl.concat(part.select(SCHEMA.names()) for part in rows)
    whole = GroundTruth(
        _without_ids(boxes, numbered_boxes(boxes)),
        pl.concat(empty).unique().join(boxes, on=KEYFRAME, how="anti"),
        notes=tuple(notes),
        whole_scene=_shares_the_picture(boxes),
    )
    return replace(whole, intervals_ms=movie_intervals(whole.keyframes(), *excluded))


def truth_in_dataset(dataset: "Dataset", split: str | None) -> GroundTruth:
    from movies.models import Split  # files are scored without Django

    truth = dataset.annotations(split)
    stated = {movie.name: movie.interval_ms for movie in dataset.movies}
    return GroundTruth(
        _without_ids(truth.rows, dataset.unlinked(split)),
        truth.empty_keyframes,
        truth.label_names,
        intervals_ms=movie_intervals(truth.keyframes(), dataset.excluded(split), stated=stated),
        splits={movie.name: Split(movie.split).label for movie in dataset.movies},
        whole_scene=dataset.manifest.whole_scene,
    )


def _shares_the_picture(rows: pl.DataFrame) -> bool:
    """Whether these are a whole scene's rows with several individuals, whom no overlap could match."""
    whole = (pl.col("x1", "y1") == 0, pl.col("x2", "y2") == 1, pl.col("person_id").is_not_null())
    if not rows.select(pl.all_horizontal(whole).all()).item():
        return False
    return rows.n_unique([*KEYFRAME, "person_id"]) > rows.n_unique(KEYFRAME)


def _without_ids(rows: pl.DataFrame, keyframes: pl.DataFrame) -> pl.DataFrame:
    marked = rows.join(keyframes.with_columns(unlinked=True), on=KEYFRAME, how="left", maintain_order="left")
    return marked.with_columns(pl.when(pl.col("unlinked").is_null()).then("person_id")).drop("unlinked")
