"""One movie's pushed detections, weak ones included, and what they say at a threshold."""

import io
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from assistant.scoring import Seen
from formats.annotations import BOX, PERSON_SCORE
from training.models import Prediction
from training.prediction.names import TABLE
from training.prediction.stored import content_of

ACTION_SCORE = "action_score"
# A row for each label of a person on a keyframe. One who has none has a row with no `action_id`.
TABLE_SCHEMA = pl.Schema(
    {
        "time_ms": pl.Int64,
        "person_id": pl.Int64,
        "action_id": pl.Int64,
        **dict.fromkeys([*BOX, PERSON_SCORE, ACTION_SCORE], pl.Float64),
    }
)
KEPT_OPINIONS = 2000  # in each web process, each of a few keyframes


class Group(NamedTuple):
    labels: frozenset[int]
    required: bool
    limit: int


def people_of(
    prediction: Prediction, threshold: float, times_ms: Sequence[int] | None = None
) -> pl.DataFrame:
    """The rows of those who reach the threshold. Each one's labels come best first."""
    rows = pl.scan_parquet(io.BytesIO(content_of(prediction, TABLE))).filter(
        pl.col(PERSON_SCORE) >= threshold
    )
    return (rows if times_ms is None else rows.filter(pl.col("time_ms").is_in(times_ms))).collect()


def lane_rows(prediction: Prediction, threshold: float) -> pl.DataFrame:
    """Time, person, label and corners. Someone with no label so strong has one row, with a null."""
    label = pl.when(pl.col(ACTION_SCORE) >= threshold).then("action_id")
    rows = people_of(prediction, threshold).select("time_ms", "person_id", label, *BOX)
    return rows.filter(
        pl.col("action_id").is_not_null() | pl.struct("time_ms", "person_id").is_first_distinct()
    )


@lru_cache(KEPT_OPINIONS)
def opinion(
    prediction: Prediction,
    finished: datetime,
    threshold: float,
    times_ms: tuple[int, ...],
    groups: tuple[Group, ...],
) -> list[Seen]:
    """Held to the groups' rules, as people and our own model are. `finished` tells apart equal ids."""
    rows = people_of(prediction, threshold, times_ms)
    people = rows.group_by("time_ms", "person_id", *BOX, maintain_order=True).agg("action_id", ACTION_SCORE)
    group_of = {label: group for group in groups for label in group.labels}
    seen = []
    for number, (time_ms, person, *corners, labels, scores) in enumerate(people.iter_rows(), 1):
        given, counts = [], Counter[Group]()
        for label, score in zip(labels, scores, strict=True):
            if group := group_of.get(label):
                is_needed = group.required and not counts[group]
                if is_needed or (score >= threshold and counts[group] < group.limit):
                    given.append(label)
                    counts[group] += 1
        seen.append(Seen(time_ms, -number, person, corners, sorted(given)))
    return seen
