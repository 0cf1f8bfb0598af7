"""Matching tubes: the rankings behind video-mAP."""

from collections import defaultdict

import polars as pl

from evaluation.contest import Contest
from evaluation.rankings import ROWS_AT_ONCE, Ranking, best_first, joined, judge, overlaps
from evaluation.tubes import link_by_overlap, link_through_truth, true_tubes, with_people

THRESHOLDS = (0.2, 0.5)


def unlinked_keyframes(contest: Contest) -> pl.DataFrame:
    """Those that can have no true tubes: nobody on them has a person id, or nobody in their movie has."""
    has_id = pl.col("person_id").is_not_null().any()
    keyframes = contest.truths.group_by("video_id", "step").agg(has_id)
    movies = keyframes.group_by("video_id").agg(pl.col("person_id").any()).filter(~pl.col("person_id"))
    bare = contest.keyframes.join(keyframes.filter(~pl.col("person_id")), on="step", how="semi")
    return pl.concat([bare, contest.keyframes.join(movies, on="video_id", how="semi")]).unique()


def match_tubes(
    contest: Contest, frames: Ranking, left_out: pl.DataFrame
) -> dict[tuple[str, float], Ranking]:
    """A ranking for each way to link ("upper_bound", "linked") and each threshold.

    Takes some movies at a time, since working memory is many times their size.
    """
    truths = contest.truths.join(left_out, on="step", how="anti", maintain_order="left")
    classes = truths.join(frames.truths, on="action_id", how="semi")["action_id"].unique()
    is_scored = pl.col("action_id").is_in(classes.implode())
    counts = pl.col("step").is_in(left_out["step"].implode()).not_() & is_scored
    sizes = pl.concat([frames.detections["video_id"], truths["video_id"]]).value_counts().sort("video_id")
    parts = defaultdict(list)
    for _, movies in sizes.group_by(pl.col("count").cum_sum() // ROWS_AT_ONCE, maintain_order=True):
        in_part = pl.col("video_id").is_in(movies["video_id"].implode())
        detections = frames.detections.filter(in_part).filter(counts).rechunk()
        people = with_people(truths.filter(in_part))
        for key, ranking in _match_part(detections, people, true_tubes(people.filter(is_scored))).items():
            parts[key].append(ranking)
    return {key: joined(rankings) for key, rankings in parts.items()}


def _match_part(
    detections: pl.DataFrame, people: pl.DataFrame, truths: pl.DataFrame
) -> dict[tuple[str, float], Ranking]:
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
            rankings[name, threshold] = judge(detected.drop("tube", "length"), true, pairs, threshold)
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
