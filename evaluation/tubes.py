"""Linking boxes into tubes. Each function gives its rows back with a `tube` number."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from evaluation.rankings import best_truths, overlaps
from evaluation.timeline import stretches
from formats.annotations import BOX

LINK_IOU = 0.1
RECENT_SCORES = 5
BOXES_AT_ONCE = 20_000  # each can pair with 50 on the next keyframe


def with_people(truths: pl.DataFrame, whole_scene: bool = False) -> pl.DataFrame:
    """Numbers each `person` across movies. A box with no id, or with one that is taken, stands alone."""
    box = ["step", *(["person_id"] if whole_scene else BOX)]
    boxes = truths.unique(box, keep="first", maintain_order=True)
    is_linked = pl.col("person_id").is_not_null() & pl.struct("step", "person_id").is_first_distinct()
    identity = pl.struct("video_id", "person_id", alone=pl.when(~is_linked).then(pl.int_range(pl.len())))
    people = boxes.select(*box, person=identity.rank("dense"))
    return truths.join(people, on=box, nulls_equal=True, maintain_order="left")


def true_tubes(truths: pl.DataFrame) -> pl.DataFrame:
    """A tube is one person doing one action on consecutive keyframes. `truths` is `with_people`."""
    order = ["person", "action_id", "step"]
    continues = (
        pl.col("person", "action_id") == pl.col("person", "action_id").shift(),
        pl.col("step").diff() == 1,
    )
    starts = ~pl.all_horizontal(continues).fill_null(False)
    return truths.unique(order).sort(order).with_columns(tube=starts.cum_sum().cast(pl.Int64) - 1)


def link_by_overlap(detections: pl.DataFrame) -> pl.DataFrame:
    """The greedy linking of Singh et al. (2017), without its temporal labelling.

    On each keyframe the tubes with the best recent scores choose first, and each takes the best-scoring
    free box of its class that overlaps its last one. A box left over starts a tube.
    """
    tubes = np.arange(detections.height)
    for part in (
        detections.select("action_id", "step", "score", *BOX).with_row_index("row").partition_by("action_id")
    ):
        rows = part["row"].to_numpy()
        tubes[rows] = rows[_first_boxes(part)]
    return detections.with_columns(tube=tubes)


def _first_boxes(detections: pl.DataFrame) -> list[int]:
    """For each detection of one class, the row at which its tube starts."""
    first = list(range(detections.height))
    recent = [(score,) for score in detections["score"]]
    for _, options in groupby(_choices(detections), itemgetter(0)):
        extended = set()
        for _, last, box in sorted(options, key=lambda row: -sum(recent[row[1]]) / len(recent[row[1]])):
            if last not in extended and first[box] == box:
                extended.add(last)
                first[box] = first[last]
                recent[box] = (recent[last] + recent[box])[-RECENT_SCORES:]
    return first


def _choices(detections: pl.DataFrame) -> Iterator[tuple[int, int, int]]:
    """A step, and the rows of two boxes that could be linked from it to the next, best first."""
    before = detections.select("step", "score", *BOX).with_row_index()
    after = before.with_columns(pl.col("step") - 1)
    for in_part, _ in stretches(before["step"], BOXES_AT_ONCE):
        earlier, later = before.filter(in_part), after.filter(in_part)
        pairs = overlaps(earlier, later, ["step"]).filter(pl.col("iou") >= LINK_IOU)
        choices = later.select("step", "score", later="index")[pairs["truth"]]
        choices = choices.with_columns(pairs["iou"], earlier=earlier["index"][pairs["detection"]])
        choices = choices.sort("step", -pl.col("score"), -pl.col("iou"), "earlier", "later")
        yield from choices.select("step", "earlier", "later").iter_rows()


def link_through_truth(detections: pl.DataFrame, people: pl.DataFrame, tubes: pl.DataFrame) -> pl.DataFrame:
    """The paper's upper bound, from ranked detections, truths `with_people` and their `true_tubes`.

    Each person takes the best detection of each class that overlaps them most. Where the person does that
    action at some time, only the labelled stretches are kept; otherwise all of it is one false tube.
    Detections that nobody takes are linked by overlap.
    """
    boxes = people.unique(["step", "person"], keep="first", maintain_order=True)
    owners = best_truths(overlaps(detections, boxes, ["step"]), LINK_IOU)
    place = ["person", "action_id", "step"]
    numbered = detections.with_row_index("row")
    taken = numbered[owners["detection"]].with_columns(boxes["person"][owners["truth"]])
    taken = taken.unique(place, keep="first", maintain_order=True)
    labelled = taken.join(tubes.select(*place, "tube"), on=place)
    mistaken = taken.join(tubes, on=place[:2], how="anti")
    groups = [
        labelled,
        mistaken.with_columns(tube=pl.struct(place[:2]).rank("dense").cast(pl.Int64)),
        link_by_overlap(numbered.join(taken, on="row", how="anti", maintain_order="left")),
    ]
    distinct = [
        group.select(*numbered.columns, tube=pl.col("tube") * len(groups) + index)
        for index, group in enumerate(groups)
    ]
    return pl.concat(distinct).sort("row").drop("row")
