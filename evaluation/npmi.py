"""Which actions go together: normalised pointwise mutual information over ordered pairs of boxes.

`boxes` has the `step` and `person` of each `box`, which is its row number; `labels` has box and action_id.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

MOST_PAIRS = 10_000


def same_person(boxes: pl.DataFrame, labels: pl.DataFrame, names: Mapping[int, str]) -> list[dict[str, Any]]:
    """From one keyframe to the next, leaving out an action that follows itself."""
    does = _incidence(boxes, labels, names)
    places = boxes.select("person", "step", "box")
    links = places.join(places.with_columns(pl.col("step") - 1), on=["person", "step"])
    before, after = does[links["box"].to_numpy()], does[links["box_right"].to_numpy()]
    table = _table(before.T @ after, before.sum(axis=0), after.sum(axis=0), links.height)
    return _named(table.filter(pl.col("first") != pl.col("second")), names)


def different_people(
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
    table = _table(together, alone, alone, int((crowd * (crowd - 1)).sum()))
    return _named(table.filter(pl.col("first") < pl.col("second")), names)


def _incidence(boxes: pl.DataFrame, labels: pl.DataFrame, names: Mapping[int, str]) -> csr_array:
    """(boxes, classes in order of id), 1 where the box has the label."""
    column = np.searchsorted(sorted(names), labels["action_id"].to_numpy())
    return csr_array((np.ones(labels.height), (labels["box"].to_numpy(), column)), (boxes.height, len(names)))


def _table(together: csr_array, first: NDArray, second: NDArray, pairs: int) -> pl.DataFrame:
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
