"""Detections judged against the truth, whether boxes or tubes, and their average precision."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.boxes import paired_iou
from formats.annotations import BOX

CURVE_POINTS = 101
ROWS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Ranking:
    detections: pl.DataFrame  # at least video_id, action_id, score and hit; of equal scores, the first wins
    truths: pl.DataFrame  # at least video_id, action_id and found

    def classes(self, *columns: str) -> Iterator[tuple[int, pl.DataFrame, pl.DataFrame]]:
        """Each class that has truth: its id, `hit` and `columns` of its detections best first, its truths."""
        numbered = self.detections.select("action_id", "score").with_row_index()
        detections = numbered.partition_by("action_id", as_dict=True)
        truths = self.truths.partition_by("action_id", as_dict=True)
        outcomes = self.detections.select("hit", *columns).rechunk()
        for key in sorted(truths):
            own = outcomes[best_first(detections[key])["index"]] if key in detections else outcomes.clear()
            yield key[0], own, truths[key]

    def of_classes(self, class_ids: Collection[int]) -> "Ranking":
        chosen = pl.col("action_id").is_in(list(class_ids))
        return Ranking(self.detections.filter(chosen), self.truths.filter(chosen))

    def curves(self) -> dict[int, list[float]]:
        """Each class's best precision at a recall of at least 0, 0.01, … 1."""
        curves = {}
        for action_id, detections, truths in self.classes():
            precision = np.append(precision_at_hits(detections["hit"].to_numpy()), 0)
            hits_needed = -(-np.arange(CURVE_POINTS) * truths.height // (CURVE_POINTS - 1))
            curves[action_id] = precision[np.clip(hits_needed - 1, 0, len(precision) - 1)].tolist()
        return curves

    def false_alarms(self, per_class: int) -> pl.DataFrame:
        """The highest-scoring wrong detections of each class, best first."""
        # A slice at a time, since sorting copies what it sorts.
        parts = [self.detections.clear(), *self.detections.iter_slices(ROWS_AT_ONCE)]
        worst = pl.concat(_best_of_each_class(part.filter(~pl.col("hit")), per_class) for part in parts)
        return _best_of_each_class(worst, per_class)

    def misses(self, per_class: int) -> pl.DataFrame:
        """Truths that no detection found, taking each movie in turn so that no one scene fills the list."""
        missed = self.truths.filter(~pl.col("found"))
        in_turn = missed.sort(place_in("action_id", "video_id"), maintain_order=True)
        return in_turn.filter(place_in("action_id") < per_class)


def joined(parts: Sequence[Ranking]) -> Ranking:
    """Of equal scores, the later part's wins."""
    return Ranking(
        pl.concat(part.detections for part in reversed(parts)), pl.concat(part.truths for part in parts)
    )


def best_first(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("score", descending=True, maintain_order=True)


def _best_of_each_class(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    return best_first(rows).filter(place_in("action_id") < count)


def place_in(*group: str) -> pl.Expr:
    """0 for the first row of each group, 1 for the next, and so on."""
    return pl.int_range(pl.len()).over(group)


def overlaps(detections: pl.DataFrame, truths: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """The row numbers `detection` and `truth` of every two boxes that agree in `on`, and their `iou`."""
    left, right = detections.select(on).with_row_index("detection"), truths.select(on).with_row_index("truth")
    pairs = left.join(right, on=on).select("detection", "truth")
    first, second = detections.select(BOX).rechunk(), truths.select(BOX).rechunk()
    iou = [
        paired_iou(first[part["detection"]].to_numpy(), second[part["truth"]].to_numpy())
        for part in pairs.iter_slices(100_000)
    ]
    return pairs.with_columns(iou=np.concatenate([[], *iou]))


def best_truths(pairs: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Each detection's pair with the highest IoU, if high enough. Equal IoUs go to the earlier truth."""
    ordered = pairs.filter(pl.col("iou") >= threshold).sort(
        "detection", "iou", "truth", descending=[False, True, False]
    )
    return ordered.filter(pl.col("detection").is_first_distinct())


def judge(detections: pl.DataFrame, truths: pl.DataFrame, pairs: pl.DataFrame, threshold: float) -> Ranking:
    """A truth goes to the earliest detection that overlaps it best. There is no second choice."""
    matches = best_truths(pairs, threshold).filter(pl.col("truth").is_first_distinct())
    hit, found = np.zeros(detections.height, bool), np.zeros(truths.height, bool)
    hit[matches["detection"].to_numpy()] = True
    found[matches["truth"].to_numpy()] = True
    return Ranking(detections.with_columns(hit=hit), truths.with_columns(found=found))


def envelope(precision: NDArray[np.float64]) -> NDArray[np.float64]:
    """The best precision at each place or any later one, along the first axis."""
    return np.maximum.accumulate(precision[::-1])[::-1]


def precision_at_hits(hits: NDArray[np.bool_]) -> NDArray[np.float64]:
    places = np.flatnonzero(hits) + 1
    return envelope(np.arange(1, len(places) + 1) / places)


def average_precision(hits: NDArray[np.bool_], support: int) -> float:
    """All-point AP: each hit adds 1/support of recall."""
    return float(precision_at_hits(hits).sum() / support)
