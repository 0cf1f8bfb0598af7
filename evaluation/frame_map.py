"""Matching boxes on keyframes by the rules of AVA's official evaluator."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evaluation.ranking import Ranking, judge, overlaps
from evaluation.timeline import with_steps
from formats.annotations import BOX, KEYFRAME, Annotations

IOU_THRESHOLD = 0.5
MOST_PER_KEYFRAME = 50
ROWS_AT_ONCE = 250_000
MOST_PARTS = 50


@dataclass(frozen=True)
class Contest:
    keyframes: pl.DataFrame  # those that count, each with its `step`
    truths: pl.DataFrame  # on those keyframes, with `step`
    detections: pl.DataFrame
    # Of each detection, and 0 where its keyframe does not count. As a column, it would copy them all.
    steps: NDArray[np.int32]


def contest(truth: Annotations, detections: Annotations, excluded: pl.DataFrame | None = None) -> Contest:
    keyframes = with_steps(truth.keyframes())
    if excluded is not None:
        keyframes = keyframes.join(excluded, on=KEYFRAME, how="anti", maintain_order="left")
    # The official evaluator gives equal IoUs to the truth with the higher column 8, whatever it holds.
    column_8 = pl.coalesce("person_id", "score", 1)
    truths = truth.rows.join(keyframes, on=KEYFRAME).sort("step", -column_8, "action_id", *BOX)
    scored = detections.rows.select(*KEYFRAME, *BOX, "action_id", "score")
    return Contest(keyframes, truths, scored, _steps(scored, keyframes))


def match_labels(contest: Contest, class_ids: Collection[int] | None = None) -> Ranking:
    """The ranking behind frame-mAP. Without `class_ids`, every class counts."""
    action = pl.col("action_id")
    listed = action.is_not_null() if class_ids is None else action.is_in(list(class_ids)).fill_null(False)
    steps = contest.steps * contest.detections.select(listed).to_series().to_numpy()
    return _match(contest.detections, steps, contest.truths.filter(listed))


def match_actors(contest: Contest) -> Ranking:
    """People, whatever they do, as class 0. A box that comes with several labels has their best score."""
    person = [*KEYFRAME, *BOX]
    boxes = contest.detections.group_by(person).agg(pl.col("score").max()).with_columns(action_id=0)
    truths = contest.truths.unique(person, keep="first", maintain_order=True).with_columns(action_id=0)
    return _match(boxes, _steps(boxes, contest.keyframes), truths)


def _steps(rows: pl.DataFrame, keyframes: pl.DataFrame) -> NDArray[np.int32]:
    """Looks up each run of rows on one keyframe once, which is much faster than a join on every row."""
    ends = np.union1d(*(rows[name].rle().struct["len"].cum_sum().to_numpy() for name in KEYFRAME)).astype(int)
    runs = rows.select(KEYFRAME)[ends - 1].join(keyframes, KEYFRAME, how="left", maintain_order="left")
    return np.repeat(runs["step"].fill_null(0).to_numpy(), np.diff(ends, prepend=0))


def _match(detections: pl.DataFrame, steps: NDArray[np.int32], truths: pl.DataFrame) -> Ranking:
    """Takes some keyframes at a time, latest first, since working memory is several times their size."""
    rows_so_far = np.bincount(steps, minlength=1).cumsum()
    part_size = max(ROWS_AT_ONCE, len(steps) // MOST_PARTS)
    starts = [1, *(np.flatnonzero(np.diff(rows_so_far[1:] // part_size)) + 2)]
    parts = []
    for start, stop in pairwise([*starts, np.iinfo(np.int32).max]):
        in_part = (steps >= int(start)) & (steps < int(stop))
        ranked = _ranked(detections.filter(in_part), steps[in_part])
        true = truths.filter(pl.col("step").is_between(start, stop, closed="left"))
        parts.append(judge(ranked, true, overlaps(ranked, true, ["step", "action_id"]), IOU_THRESHOLD))
    return Ranking(
        pl.concat(part.detections for part in parts[::-1]), pl.concat(part.truths for part in parts)
    )


def _ranked(detections: pl.DataFrame, steps: NDArray[np.int32]) -> pl.DataFrame:
    """Each keyframe's best detections, less those without area, best first."""
    scores = detections["score"].to_numpy()
    lowest = _lowest_scores(steps, scores)
    is_contender = scores >= lowest[steps]
    contenders = detections.filter(is_contender).rechunk().with_columns(step=steps[is_contender])
    # Ties are settled from this order, so that the order of a file's rows changes nothing.
    order = contenders.select(pl.arg_sort_by("step", *BOX, "action_id", "score")).to_series().to_numpy()
    steps, scores, actions = (contenders[name].to_numpy()[order] for name in ("step", "score", "action_id"))
    has_area = contenders.select((pl.col("x1") < pl.col("x2")) & (pl.col("y1") < pl.col("y2"))).to_series()
    is_kept = _is_within_cap(steps, actions, scores == lowest[steps]) & has_area.to_numpy()[order]
    by_score = (
        pl.DataFrame({"row": order, "score": scores}).filter(is_kept).sort("score", maintain_order=True)
    )
    return contenders[by_score["row"].reverse()]


def _lowest_scores(steps: NDArray[np.int32], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """By step, the score that a detection needs to be among its keyframe's best."""
    sizes = np.bincount(steps)
    ends, grouped = sizes.cumsum(), scores[np.argsort(steps, kind="stable")]
    lowest = np.full(len(sizes), -np.inf)
    for step in np.flatnonzero(sizes > MOST_PER_KEYFRAME):
        own = grouped[ends[step] - sizes[step] : ends[step]]
        own.partition(-MOST_PER_KEYFRAME)
        lowest[step] = own[-MOST_PER_KEYFRAME]
    return lowest


def _is_within_cap(steps: NDArray, actions: NDArray, is_lowest: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Settles ties for a keyframe's last places as the official evaluator's heap does. `steps` is sorted.

    Once its places are full, it admits only better scores, and gives up the lowest action id for each.
    """
    is_kept = ~is_lowest
    places_left = MOST_PER_KEYFRAME - np.bincount(steps, weights=is_kept)
    admitted = np.flatnonzero(is_lowest & (_places(steps) < MOST_PER_KEYFRAME))
    tied = admitted[np.lexsort((actions[admitted], steps[admitted]))]
    first_kept = np.bincount(steps[tied], minlength=len(places_left)) - places_left
    is_kept[tied] = _places(steps[tied]) >= first_kept[steps[tied]]
    return is_kept


def _places(steps: NDArray) -> NDArray[np.int64]:
    """Each row's place on its keyframe, from 0."""
    sizes = np.bincount(steps)
    return np.arange(len(steps)) - np.repeat(sizes.cumsum() - sizes, sizes)
