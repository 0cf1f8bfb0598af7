"""Matching boxes on keyframes by the rules of AVA's official evaluator."""

from collections.abc import Callable, Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evaluation.contest import Contest
from evaluation.rankings import ROWS_AT_ONCE, Ranking, joined, judge, overlaps, place_in
from evaluation.timeline import stretches
from formats.annotations import BOX

IOU_THRESHOLD = 0.5
MOST_PER_KEYFRAME = 50


def match_labels(contest: Contest, class_ids: Collection[int] | None = None) -> Ranking:
    """The ranking behind frame-mAP. Without `class_ids`, every class counts."""
    action = pl.col("action_id")
    listed = action.is_not_null() if class_ids is None else action.is_in(list(class_ids))
    return _match(contest, contest.truths.filter(listed), lambda part: part.filter(listed))


def match_actors(contest: Contest) -> Ranking:
    """People, whatever they do, as class 0. A box that comes with several labels has their best score."""
    person = ["step", *BOX]
    truths = contest.truths.unique(person, keep="first", maintain_order=True).with_columns(action_id=0)
    return _match(
        contest,
        truths,
        lambda part: part.group_by(person).agg(pl.col("score").max()).with_columns(action_id=0),
    )


def _match(
    contest: Contest, truths: pl.DataFrame, entrants: Callable[[pl.DataFrame], pl.DataFrame]
) -> Ranking:
    """Takes some keyframes at a time, latest first, since working memory is several times their size."""
    parts = []
    for in_part, size in stretches(contest.detections["step"], ROWS_AT_ONCE):
        if size <= 2 * ROWS_AT_ONCE:
            rows = contest.detections.filter(in_part)
        else:  # one keyframe has most of them
            slices = contest.detections.iter_slices(ROWS_AT_ONCE)
            rows = pl.concat(_shortlist(entrants(some.filter(in_part))) for some in slices)
        ranked, true = _ranked(entrants(rows)), truths.filter(in_part)
        ranked = ranked.join(contest.keyframes, on="step", how="left", maintain_order="left")
        parts.append(judge(ranked, true, overlaps(ranked, true, ["step", "action_id"]), IOU_THRESHOLD))
    return joined(parts)


def _shortlist(detections: pl.DataFrame) -> pl.DataFrame:
    """All that could be among a keyframe's best: those above its last place, and the first tied for it."""
    ordered = detections.sort("step", -pl.col("score"), *BOX, "action_id")
    return ordered.filter(place_in("step") < 2 * MOST_PER_KEYFRAME)


def _ranked(detections: pl.DataFrame) -> pl.DataFrame:
    """Each keyframe's best detections, less those without area, best first."""
    steps, scores = detections["step"].to_numpy(), detections["score"].to_numpy()
    lowest = _lowest_scores(steps, scores)
    contenders = detections.filter(scores >= lowest[steps]).rechunk()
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
