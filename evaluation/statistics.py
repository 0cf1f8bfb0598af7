"""The paper's statistics of a dataset. A keyframe, box or label that is repeated counts once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evaluation.timeline import DEFAULT_INTERVAL_MS, with_steps
from evaluation.truth import GroundTruth
from evaluation.tubes import with_people
from formats.annotations import BOX, KEYFRAME

SIZE_BINS = 10

MOST_PAIRS = 10_000


def describe(truth: GroundTruth, names: Mapping[int, str] | None = None) -> dict[str, Any]:
    """What `tercet stats --json` prints. Without person ids, tracklets and transitions are empty."""
    keyframes = with_steps(truth.keyframes(), truth.intervals_ms)
    # The order decides which of two boxes keeps an id that both claim.
    rows = truth.rows.join(keyframes, on=KEYFRAME).sort("step", *BOX, "person_id", nulls_last=True)
    rows = with_people(rows, truth.whole_scene).with_columns(box=pl.struct("step", "person").rle_id())
    boxes = rows.unique("box", keep="first", maintain_order=True)
    labels = rows.drop_nulls("action_id").unique(["box", "action_id"]).sort("box", "action_id")
    tracklets = boxes.drop_nulls("person_id").group_by("person").len()["len"]
    classes = _classes(labels, {**truth.label_names, **(names or {})})
    named = {row["id"]: row["name"] for row in classes}
    intervals = keyframes["video_id"].replace_strict(truth.intervals_ms, return_dtype=pl.Int64)
    return {
        "videos": keyframes["video_id"].n_unique(),
        "keyframes": keyframes.height,
        "boxes": boxes.height,
        "labels": labels.height,
        "tracklets": len(tracklets),
        "unlinked_boxes": boxes["person_id"].null_count(),
        "interval_ms": intervals.mode().min() or DEFAULT_INTERVAL_MS,
        "intervals_ms": intervals.unique().sort().to_list(),
        "classes": classes,
        "people_per_keyframe": _rows_per(keyframes, boxes, "step"),
        "labels_per_keyframe": _rows_per(keyframes, labels, "step"),
        "labels_per_box": _rows_per(boxes, labels, "box"),
        "tracklet_lengths": _histogram(tracklets),
        "npmi_same_person": _same_person(boxes, labels, named),
        "npmi_different_people": _different_people(boxes, labels, named),
    }


def _classes(labels: pl.DataFrame, names: Mapping[int, str]) -> list[dict[str, Any]]:
    """Largest first, ending with the named classes that have no examples."""
    sizes = labels.select("action_id", width=pl.col("x2") - pl.col("x1"), height=pl.col("y2") - pl.col("y1"))
    by_class = {key[0]: part for key, part in sizes.partition_by("action_id", as_dict=True).items()}
    classes: list[dict[str, Any]] = []
    for action_id in by_class.keys() | names.keys():
        part = by_class.get(action_id, sizes.clear())
        row = {"id": action_id, "name": names.get(action_id, str(action_id)), "labels": part.height}
        for side in ("width", "height"):
            row[f"mean_{side}"] = part[side].mean()
            tenths = (part[side] * SIZE_BINS).round(9).clip(0, SIZE_BINS - 1).cast(pl.Int64)
            row[f"{side}s"] = np.bincount(tenths, minlength=SIZE_BINS).tolist()
        classes.append(row)
    return sorted(classes, key=lambda row: (-row["labels"], row["id"]))


def _rows_per(owners: pl.DataFrame, rows: pl.DataFrame, key: str) -> list[dict[str, int]]:
    counts = owners.select(key).join(rows.group_by(key).len(), on=key, how="left")
    return _histogram(counts["len"].fill_null(0))


def _histogram(values: pl.Series) -> list[dict[str, int]]:
    return values.alias("value").value_counts().sort("value").to_dicts()


# Which actions go together: normalised pointwise mutual information over ordered pairs of boxes.
# `boxes` has the `step` and `person` of each `box`, which is its row number; `labels` has box and action_id.


def _same_person(boxes: pl.DataFrame, labels: pl.DataFrame, names: Mapping[int, str]) -> list[dict[str, Any]]:
    """From one keyframe to the next, leaving out an action that follows itself."""
    does = _incidence(boxes, labels, names)
    places = boxes.select("person", "step", "box")
    links = places.join(places.with_columns(pl.col("step") - 1), on=["person", "step"])
    before, after = does[links["box"].to_numpy()], does[links["box_right"].to_numpy()]
    table = _npmi(before.T @ after, before.sum(axis=0), after.sum(axis=0), links.height)
    return _named(table.filter(pl.col("first") != pl.col("second")), names)


def _different_people(
    boxes: pl.DataFrame, labels: pl.DataFrame, names: Mapping[int, str]
) -> list[dict[str, Any]]:
    """On one keyframe. The measure is symmetric, so each two different actions are given once."""
    does = _incidence(boxes, labels, names)
    _, keyframe, crowd = np.unique(boxes["step"].to_numpy(), return_inverse=True, return_counts=True)
    present = csr_array(
        (np.ones(boxes.height), (keyframe, np.arange(boxes.height))), (len(crowd), boxes.height)
    )
    doing = present @ does
    # Every two labels on a keyframe, less those that belong to one person.
    together = doing.T @ doing - does.T @ does
    alone = doing.T @ (crowd - 1)
    table = _npmi(together, alone, alone, int((crowd * (crowd - 1)).sum()))
    return _named(table.filter(pl.col("first") < pl.col("second")), names)


def _incidence(boxes: pl.DataFrame, labels: pl.DataFrame, names: Mapping[int, str]) -> csr_array:
    """(boxes, classes in order of id), 1 where the box has the label."""
    column = np.searchsorted(sorted(names), labels["action_id"].to_numpy())
    return csr_array((np.ones(labels.height), (labels["box"].to_numpy(), column)), (boxes.height, len(names)))


def _npmi(together: csr_array, first: NDArray, second: NDArray, pairs: int) -> pl.DataFrame:
    """Only actions that do occur together: for the rest NPMI is -1."""
    cells = together.tocoo()
    joint = cells.data / pairs
    information = np.log(joint / (first[cells.row] / pairs * second[cells.col] / pairs))
    npmi = np.divide(information, -np.log(joint), out=np.ones_like(joint), where=joint < 1)
    return pl.DataFrame(
        {"first": cells.row, "second": cells.col, "npmi": npmi, "count": cells.data.astype(int)}
    )


def _named(table: pl.DataFrame, names: Mapping[int, str]) -> list[dict[str, Any]]:
    ids = sorted(names)
    best = table.sort(-pl.col("npmi"), "first", "second").head(MOST_PAIRS)
    return [
        {
            "first_id": ids[first],
            "first": names[ids[first]],
            "second_id": ids[second],
            "second": names[ids[second]],
            "npmi": npmi,
            "count": count,
        }
        for first, second, npmi, count in best.iter_rows()
    ]
