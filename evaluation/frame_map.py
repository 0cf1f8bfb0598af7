"""Matching boxes on keyframes by the rules of AVA's official evaluator."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from evaluation.ranking import Ranking, judge, overlaps, place_in
from evaluation.timeline import with_steps
from formats.annotations import BOX, KEYFRAME, Annotations

IOU_THRESHOLD = 0.5
MOST_PER_KEYFRAME = 50


@dataclass(frozen=True)
class Contest:
    """Truth and detections on the keyframes that count, each row with its keyframe's `step`."""

    keyframes: pl.DataFrame
    truths: pl.DataFrame
    detections: pl.DataFrame


def contest(truth: Annotations, detections: Annotations, excluded: pl.DataFrame | None = None) -> Contest:
    keyframes = with_steps(truth.keyframes())
    if excluded is not None:
        keyframes = keyframes.join(excluded, on=KEYFRAME, how="anti", maintain_order="left")
    # The official evaluator gives equal IoUs to the truth with the higher column 8, whatever it holds.
    column_8 = pl.coalesce("person_id", "score", 1)
    truths = _on_keyframes(truth.rows, keyframes).sort("step", -column_8, "action_id", *BOX)
    scored = detections.rows.select(*KEYFRAME, *BOX, "action_id", "score")
    return Contest(keyframes, truths, _on_keyframes(scored, keyframes))


def match_labels(contest: Contest, class_ids: Collection[int] | None = None) -> Ranking:
    """The ranking behind frame-mAP. Without `class_ids`, every class counts."""
    action = pl.col("action_id")
    listed = action.is_not_null() if class_ids is None else action.is_in(list(class_ids))
    return _match(_where(contest.detections, listed), contest.truths.filter(listed))


def match_actors(contest: Contest) -> Ranking:
    """People, whatever they do, as class 0. A box that comes with several labels has their best score."""
    person = [*KEYFRAME, "step", *BOX]
    detections = contest.detections.group_by(person).agg(pl.col("score").max())
    truths = contest.truths.unique(person, keep="first", maintain_order=True)
    return _match(detections.with_columns(action_id=0), truths.with_columns(action_id=0))


def _on_keyframes(rows: pl.DataFrame, keyframes: pl.DataFrame) -> pl.DataFrame:
    """Looks up each run of rows on one keyframe once, which is much faster than a join on every row."""
    runs = (
        rows.select(pl.col("time_ms").rle_id().cast(pl.Int64) + pl.col("video_id").rle_id()).to_series().rle()
    )
    lengths = runs.struct["len"].to_numpy()
    firsts = rows.select(KEYFRAME)[lengths.cumsum() - lengths]
    steps = firsts.join(keyframes, KEYFRAME, how="left", maintain_order="left")["step"].fill_null(0)
    return _where(rows.with_columns(step=np.repeat(steps.to_numpy(), lengths)), pl.col("step") > 0)


def _where(rows: pl.DataFrame, condition: pl.Expr) -> pl.DataFrame:
    """A filter that copies nothing when every row passes."""
    passes = rows.select(condition).to_series().fill_null(False)
    return rows if passes.all() else rows.filter(passes)


def _match(detections: pl.DataFrame, truths: pl.DataFrame) -> Ranking:
    has_area = (pl.col("x1") < pl.col("x2")) & (pl.col("y1") < pl.col("y2"))
    ranked = _best_first(_where(_capped(detections), has_area))
    return judge(ranked, truths, overlaps(ranked, truths, ["step", "action_id"]), IOU_THRESHOLD)


def _capped(detections: pl.DataFrame) -> pl.DataFrame:
    """Each keyframe's best detections."""
    steps, scores = detections["step"].to_numpy(), detections["score"].to_numpy()
    sizes = np.bincount(steps)
    ends, grouped = sizes.cumsum(), scores[np.argsort(steps, kind="stable")]
    lowest = np.full(len(sizes), -np.inf)
    for step in np.flatnonzero(sizes > MOST_PER_KEYFRAME):
        own = grouped[ends[step] - sizes[step] : ends[step]]
        own.partition(-MOST_PER_KEYFRAME)
        lowest[step] = own[-MOST_PER_KEYFRAME]
    is_contender = scores >= lowest[steps]
    is_tied = (np.bincount(steps[is_contender], minlength=len(sizes)) > MOST_PER_KEYFRAME)[steps]
    clear, tied = detections.filter(is_contender & ~is_tied), detections.filter(is_contender & is_tied)
    return pl.concat([clear, _untied(tied)])


def _untied(contenders: pl.DataFrame) -> pl.DataFrame:
    """Settles ties for the last places as the official evaluator's heap does on rows in order of box.

    Once the places are full, it admits only better scores, and gives up the lowest action id for each.
    """
    has_place = place_in("step") < MOST_PER_KEYFRAME
    is_better = pl.col("score") > pl.col("score").min().over("step")
    admitted = contenders.sort("step", *BOX, "action_id").filter(has_place | is_better)
    return admitted.sort("step", "score", "action_id", *BOX, descending=True).filter(has_place)


def _best_first(detections: pl.DataFrame) -> pl.DataFrame:
    """Equal scores go by keyframe and box, so that the order of a file's rows changes nothing."""
    return detections.sort("score", "step", "action_id", *BOX, descending=True)
