"""The ground truth and the detections on the keyframes that count, and an outline of all that was given."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.boxes import WHOLE_PICTURE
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
    placed: int = 0  # on a keyframe that counts
    for_everyone: int = 0  # of those, the ones that name none of a whole scene's several individuals
    unscored: int = 0
    scores: set[float] = field(default_factory=set)  # the lowest and highest of each batch
    whole_scores: bool = True
    actions: set[int] = field(default_factory=set)
    people: set[int] = field(default_factory=set)  # some of the individuals that they name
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

    # Each with its `step`. In a whole scene, each comes once for every `person_id`, with steps of its own.
    # Nothing is matched, capped or linked across steps, so that keeps the individuals apart.
    keyframes: pl.DataFrame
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
    rows = truth.rows
    if truth.whole_scene:
        rows = rows.with_columns(pl.col("person_id").fill_null(0))
        keyframes = _for_each_individual(keyframes, rows)
    # The official evaluator gives equal IoUs to the truth with the higher column 8, whatever it holds.
    column_8 = pl.coalesce("person_id", "score", 1)
    truths = rows.join(keyframes, on=keyframes.drop("step").columns)
    truths = truths.sort("step", -column_8, "action_id", *BOX)
    truths = truths.cast({"action_id": pl.Int32})
    given = Outline()
    counting = _counting_by_individual if truth.whole_scene else _counting
    kept = [counting(batch, truth, keyframes, given) for batch in batches if batch.height]
    movies = pl.col("video_id").cast(pl.Enum(keyframes["video_id"].unique(maintain_order=True)))
    detections = pl.concat(kept or [_compact(pl.DataFrame(schema=SCHEMA), np.zeros(0, np.int32))])
    if truth.whole_scene:
        detections = _best_of_each_label(detections)
    return Contest(keyframes.with_columns(movies), truths.with_columns(movies), detections, given)


def _counting(
    batch: pl.DataFrame, truth: GroundTruth, keyframes: pl.DataFrame, given: Outline
) -> pl.DataFrame:
    """Looks up each run of rows on one keyframe once, which is much faster than a join on every row."""
    ends = np.union1d(*(batch[name].rle().struct["len"].cum_sum().to_numpy() for name in KEYFRAME))
    runs = _respelled(batch.select(KEYFRAME)[ends.astype(int) - 1], truth)
    given.add(batch, runs)
    steps = runs.join(keyframes, KEYFRAME, how="left", maintain_order="left")["step"].fill_null(0)
    rows = _compact(batch, np.repeat(steps.to_numpy(), np.diff(ends, prepend=0).astype(int)))
    given.placed += rows.height
    return rows


def _for_each_individual(keyframes: pl.DataFrame, truths: pl.DataFrame) -> pl.DataFrame:
    place = pl.col("person_id").rank("dense").cast(pl.Int32) - 1
    step = (pl.col("step") + place * pl.col("step").max()).cast(pl.Int32)
    people = truths.select("video_id", "person_id").unique()
    return keyframes.join(people, on="video_id").select(*KEYFRAME, "person_id", step).sort("step")


def _counting_by_individual(
    batch: pl.DataFrame, truth: GroundTruth, keyframes: pl.DataFrame, given: Outline
) -> pl.DataFrame:
    """A detection's box says nothing here. One with no person id is about every individual."""
    batch = _respelled(batch, truth).with_row_index("row")
    given.add(batch, batch)
    several = keyframes["person_id"].n_unique() > 1
    names_one = pl.col("person_id").is_not_null() & several
    own = batch.filter(names_one).join(keyframes, on=[*KEYFRAME, "person_id"])
    shared = batch.filter(~names_one).drop("person_id").join(keyframes, on=KEYFRAME)
    given.people = given.people or set(batch.filter(names_one)["person_id"].unique())
    given.placed += own.height + shared["row"].n_unique()
    given.for_everyone += shared["row"].n_unique() * several
    rows = pl.concat([own, shared.select(own.columns)]).with_columns(
        **dict(zip(BOX, WHOLE_PICTURE, strict=True))
    )
    return _best_of_each_label(_compact(rows, rows["step"].to_numpy()))


def _best_of_each_label(detections: pl.DataFrame) -> pl.DataFrame:
    """A model that was given each individual's box repeats itself, which is no false alarm."""
    return detections.sort("step", "action_id", -pl.col("score")).unique(
        ["step", "action_id"], keep="first", maintain_order=True
    )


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
