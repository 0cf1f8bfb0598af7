"""Matching tubes: the rankings behind video-mAP."""

import polars as pl

from evaluation.frame_map import Contest
from evaluation.ranking import Ranking, best_first, judge, overlaps
from evaluation.tubes import link_by_overlap, link_through_truth, true_tubes, with_people

THRESHOLDS = (0.2, 0.5)


def match_tubes(contest: Contest, frames: Ranking) -> dict[tuple[str, float], Ranking]:
    """A ranking for each way to link ("upper_bound", "linked") and each threshold."""
    people = with_people(contest.truths)
    truths = true_tubes(people.join(frames.truths, on="action_id", how="semi"))
    detections = frames.detections.join(truths, on="action_id", how="semi", maintain_order="left")
    linkings = {
        "upper_bound": link_through_truth(detections, people, truths),
        "linked": link_by_overlap(detections),
    }
    true = _summarised(truths).sort("tube")
    rankings = {}
    for name, boxes in linkings.items():
        # Rounding keeps the order in which scores were added up from deciding a tie.
        detected = best_first(_summarised(boxes).with_columns(pl.col("score").round(12)))
        pairs = _tube_overlaps(boxes, truths, detected, true)
        for threshold in THRESHOLDS:
            rankings[name, threshold] = judge(detected, true, pairs, threshold)
    return rankings


def _summarised(boxes: pl.DataFrame) -> pl.DataFrame:
    return boxes.group_by("tube", maintain_order=True).agg(
        pl.col("video_id", "action_id").first(), pl.col("score").mean(), length=pl.len()
    )


def _tube_overlaps(
    boxes: pl.DataFrame, true_boxes: pl.DataFrame, detected: pl.DataFrame, true: pl.DataFrame
) -> pl.DataFrame:
    """Temporal IoU times the mean box IoU over the shared keyframes, which is their sum over the union."""
    pairs = overlaps(boxes, true_boxes, ["step", "action_id"])
    shared = (
        pairs.with_columns(
            detection=_tube_rows(boxes, detected)[pairs["detection"]],
            truth=_tube_rows(true_boxes, true)[pairs["truth"]],
        )
        .group_by("detection", "truth")
        .agg(pl.col("iou").sum(), pl.len())
    )
    union = detected["length"][shared["detection"]] + true["length"][shared["truth"]] - shared["len"]
    return shared.with_columns((pl.col("iou") / union).round(12))


def _tube_rows(boxes: pl.DataFrame, tubes: pl.DataFrame) -> pl.Series:
    """For each box, the row of its tube."""
    rows = tubes.select("tube").with_row_index()
    return boxes.select("tube").join(rows, on="tube", maintain_order="left")["index"]
