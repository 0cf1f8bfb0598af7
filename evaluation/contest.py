"""The ground truth and the detections on the keyframes that count, and an outline of all that was given."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evaluation.timeline import with_steps
from evaluation.truth import GroundTruth
from formats.annotations import BOX, KEYFRAME, SCHEMA
from formats.video_ids import respellings

# Enough to quote from, if every line of a file should name another video or class.
MOST_OUTLINED = 500_000


@dataclass
class Outline:
    """Of all the detections, wherever they are."""

    count: int = 0
    unscored: int = 0
    scores: set[float] = field(default_factory=set)  # the lowest and highest of each batch
    whole_scores: bool = True
    actions: set[int] = field(default_factory=set)
    spans_ms: dict[str, tuple[int, int]] = field(default_factory=dict)  # first and last, by video id

    def add(self, batch: pl.DataFrame, keyframes: pl.DataFrame) -> None:
        scores, time = batch["score"].drop_nulls(), pl.col("time_ms")
        self.count += batch.height
        self.unscored += batch.height - len(scores)
        self.scores.update(scores.top_k(1), scores.bottom_k(1))
        self.whole_scores &= (scores == scores.floor()).all()
        if len(self.actions) < MOST_OUTLINED:
            self.actions.update(batch["action_id"].drop_nulls().unique())
        if len(self.spans_ms) < MOST_OUTLINED:
            for movie, first, last in keyframes.group_by("video_id").agg(time.min(), last=time.max()).rows():
                before = self.spans_ms.get(movie, (first, last))
                self.spans_ms[movie] = min(first, before[0]), max(last, before[1])


@dataclass(frozen=True)
class Contest:
    """Video ids are an Enum here, since as text they would take more memory than the boxes."""

    keyframes: pl.DataFrame  # each with its `step`
    truths: pl.DataFrame  # with `step`
    detections: pl.DataFrame  # step, box, action_id and score
    given: Outline


def contest(truth: GroundTruth, batches: Iterable[pl.DataFrame], excluded: pl.DataFrame | None) -> Contest:
    """Keeps of each batch of detections only what can count, so a file is never held whole."""
    keyframes = with_steps(truth.keyframes(), truth.intervals_ms)
    if excluded is not None:
        keyframes = keyframes.join(
            _respelled(excluded, truth), on=KEYFRAME, how="anti", maintain_order="left"
        )
    # The official evaluator gives equal IoUs to the truth with the higher column 8, whatever it holds.
    column_8 = pl.coalesce("person_id", "score", 1)
    truths = truth.rows.join(keyframes, on=KEYFRAME).sort("step", -column_8, "action_id", *BOX)
    truths = truths.cast({"action_id": pl.Int32})
    given = Outline()
    kept = [_counting(batch, truth, keyframes, given) for batch in batches if batch.height]
    movies = pl.col("video_id").cast(pl.Enum(keyframes["video_id"].unique(maintain_order=True)))
    detections = pl.concat(kept or [_compact(pl.DataFrame(schema=SCHEMA), np.zeros(0, np.int32))])
    return Contest(keyframes.with_columns(movies), truths.with_columns(movies), detections, given)


def _counting(
    batch: pl.DataFrame, truth: GroundTruth, keyframes: pl.DataFrame, given: Outline
) -> pl.DataFrame:
    """Looks up each run of rows on one keyframe once, which is much faster than a join on every row."""
    ends = np.union1d(*(batch[name].rle().struct["len"].cum_sum().to_numpy() for name in KEYFRAME))
    runs = _respelled(batch.select(KEYFRAME)[ends.astype(int) - 1], truth)
    given.add(batch, runs)
    steps = runs.join(keyframes, KEYFRAME, how="left", maintain_order="left")["step"].fill_null(0)
    return _compact(batch, np.repeat(steps.to_numpy(), np.diff(ends, prepend=0).astype(int)))


def _respelled(keyframes: pl.DataFrame, truth: GroundTruth) -> pl.DataFrame:
    """“Hall 1” is a project's movie hall_1. Between files ids are exact, as in the official evaluator."""
    if truth.splits is None:
        return keyframes
    unknown = set(keyframes["video_id"].unique()) - truth.splits.keys()
    names = respellings(unknown, truth.splits) if unknown else {}
    return keyframes.with_columns(pl.col("video_id").replace(names))


def _compact(batch: pl.DataFrame, steps: NDArray[np.int32]) -> pl.DataFrame:
    """A missing score is 1, as in the official evaluator."""
    rows = batch.select(*BOX, pl.col("action_id").cast(pl.Int32), pl.col("score").fill_null(1.0), step=steps)
    return rows.filter(steps > 0).rechunk()  # columns in unequal chunks would be copied by every later filter
