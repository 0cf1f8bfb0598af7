"""Scores detections against a project's ground truth, and stores the result."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl
from django.db import transaction
from django.utils import timezone

from core.errors import BadInput
from evaluation.frame_map import IOU_THRESHOLD
from evaluation.metrics import Detections, evaluate
from evaluation.models import Mistake, Score
from evaluation.rankings import Ranking, best_truths, overlaps
from evaluation.truth import GroundTruth, truth_in_dataset
from formats.annotations import BOX, KEYFRAME
from jobs.attempts import Writing
from movies.models import Split
from releases.dataset import Dataset
from releases.exports import mmaction2, slowfast
from releases.exports.bundles import Bundle

MISTAKES_PER_CLASS = 24

TRAINERS = {"slowfast": slowfast.TRAINER, "mmaction2": mmaction2.TRAINER}


def ground_truth(dataset: Dataset, split: str) -> GroundTruth:
    """With boxes rounded as in an export, so that scoring the exported files gives the same."""
    labelled = [name for name, counts in dataset.manifest.counts.items() if counts.labels]
    if split not in labelled:
        others = " or the ".join(Split(name).label for name in labelled)
        advice = f"Score on the {others} split." if others else "Label some keyframes first."
        raise BadInput(f"The {Split(split).label} split has no settled labels. {advice}")
    truth = truth_in_dataset(dataset, split)
    return replace(truth, rows=truth.rows.with_columns(pl.col(BOX).round(3)))


def store_score(
    score: Score, dataset: Dataset, detections: Detections, writing: Writing = transaction.atomic
) -> None:
    """Fills in and saves `score`, which names the project, the dataset's release, a split and a name.

    Its only writes are inside `writing`. `detections` use the project's movie names, times and label numbers.
    """
    truth = ground_truth(dataset, score.split)
    classes, unknown = dataset.benchmark_classes, dataset.unknown(score.split)
    result = evaluate(truth, detections, classes, not_asked=unknown, video=True, actors=True, intervals=True)
    score.scored, score.measures = timezone.now(), result.scores
    score.map, score.map_all_classes = result.scores["map"], result.scores["map_all_classes"]
    examples = {entry["id"]: entry["examples"]["train"] for entry in dataset.summary["classes"]}
    for row in score.class_rows:
        row["training_examples"] = examples[row["id"]]
    score.curves = {
        str(action_id): [round(precision, 4) for precision in curve]
        for action_id, curve in result.ranking.curves().items()
    }
    score.mismatch, score.notes = result.mismatch, result.notes
    mistakes = [] if score.mismatch else list(_mistakes(score, result.ranking, truth))
    with writing():
        score.save()
        # A release's movie may have been deleted since.
        present = set(score.project.movies.values_list("pk", flat=True))
        movie_ids = {movie.name: movie.id for movie in dataset.movies if movie.id in present}
        for mistake in mistakes:
            mistake.movie_id = movie_ids.get(mistake.video_id)
        Mistake.objects.bulk_create(mistakes)


def _mistakes(score: Score, ranking: Ranking, truth: GroundTruth) -> Iterator[Mistake]:
    """False alarms best first, then misses. Classes that the split lacks are not scored, and have none."""
    place = [*KEYFRAME, "person_id"] if truth.whole_scene else KEYFRAME
    columns = [*place, *BOX, "action_id", "score"]
    alarms = ranking.false_alarms(MISTAKES_PER_CLASS).filter(
        pl.col("action_id").is_in(ranking.truths["action_id"].unique().to_list())
    )
    found = pl.concat([alarms.select(columns), ranking.misses(MISTAKES_PER_CLASS).select(columns)])
    found = found.cast({"video_id": pl.String})
    people = (
        truth.rows.join(found, on=place, how="semi", maintain_order="left")
        .group_by(*place, *BOX, maintain_order=True)
        .agg(pl.col("action_id").drop_nulls())
    )
    owners = best_truths(overlaps(found, people, place), IOU_THRESHOLD)
    labels = dict(zip(owners["detection"], people["action_id"][owners["truth"]].to_list(), strict=True))
    for row, mistake in enumerate(found.iter_rows(named=True)):
        yield Mistake(
            score=score,
            video_id=mistake["video_id"],
            time_ms=mistake["time_ms"],
            box=[min(max(mistake[corner], 0), 1) for corner in BOX],
            person=mistake.get("person_id"),
            action_id=mistake["action_id"],
            confidence=mistake["score"],
            labels=labels.get(row),
        )


def unbundled(batches: Iterable[pl.DataFrame], dataset: Dataset, trainer: str) -> Iterator[pl.DataFrame]:
    """Takes detections that were made on a bundle back to the project's movies, times and classes.

    It drops rows on keyframes that the bundle lacks, whose times would mean something else here.
    """
    bundle = Bundle(dataset, list(dataset.manifest.counts), TRAINERS[trainer])
    places = pl.concat(
        rows.select(*KEYFRAME, "movie", "movie_ms").unique()
        for split in bundle.splits
        for rows in bundle.rows(split)
    )
    ours = {new: old for old, new in bundle.class_ids.items()}
    # A trainer may score classes that the bundle does not have. -1 is in no vocabulary.
    action_id = pl.col("action_id").replace_strict(ours, default=pl.when(pl.col("action_id") >= 0).then(-1))
    placed = 0
    for batch in batches:
        rows = batch.join(places, on=KEYFRAME, maintain_order="left")
        placed += rows.height
        yield rows.with_columns(action_id, video_id="movie", time_ms="movie_ms")
    if not placed:
        raise BadInput(
            f"No detection's video id and timestamp are in the {bundle.trainer.name} bundle of "
            f"{dataset.release}. If the file has the project's own, upload it as such."
        )
