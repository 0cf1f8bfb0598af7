"""Scoring detections against ground truth: the one entry point for the command, the pages and training."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import polars as pl

from core.errors import BadInput
from evaluation.contest import Contest, contest
from evaluation.frame_map import match_actors, match_labels
from evaluation.mismatch import gaps, mismatch, some
from evaluation.rankings import ROWS_AT_ONCE, Ranking, average_precision, joined
from evaluation.truth import as_truth
from evaluation.video_map import match_tubes, unlinked_keyframes
from formats.annotations import KEYFRAME, Annotations

# All at once, or as batches of rows.
Detections = Annotations | Iterable[pl.DataFrame]


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, Any]  # what `tercet evaluate --json` prints
    ranking: Ranking  # of labelled boxes, for curves, false alarms and misses
    mismatch: str  # why no detection could count, if none could
    notes: list[str]  # what was ignored or could not be measured, in sentences for the user


def evaluate(
    truth: Annotations,
    detections: Detections,
    classes: Mapping[int, str] | None = None,
    excluded: pl.DataFrame | None = None,
    *,
    not_asked: pl.DataFrame | None = None,
    video: bool = False,
    actors: bool = False,
    intervals: bool = False,
) -> Evaluation:
    """Frame-mAP over `classes` (names by id; all, if None), and the further measures asked for.

    Where the truth names its classes, as a project's does, the mean over all of them is given too.
    `not_asked` has keyframes, each with an `action_id` that cannot be a false alarm there.
    """
    truth = as_truth(truth)
    actors = actors and not truth.whole_scene  # there is nobody to find
    batches = detections.rows.iter_slices(ROWS_AT_ONCE) if isinstance(detections, Annotations) else detections
    entries = contest(truth, batches, excluded)
    present = set(entries.truths["action_id"].drop_nulls().unique())
    left_out = set() if classes is None else present - classes.keys()
    is_widened = bool(left_out and truth.label_names)
    if not (present - left_out or is_widened or (actors and entries.truths.height)):
        raise BadInput(
            "There is nothing to score: the ground truth has no label that is of a listed class "
            "and on a keyframe that is not excluded."
        )
    movies = entries.keyframes["video_id"].unique().sort().to_list() if intervals else []
    names = classes or {}

    # The wider measures come first, so that only one whole ranking is in memory at a time.
    further: dict[str, Any] = {}
    rest = []
    if actors:
        found = _scores(match_actors(entries), {}, movies)["classes"][0]
        further["actors"] = {key: value for key, value in found.items() if key not in ("id", "name")}
    if is_widened:
        wide = _without_unknowable(match_labels(entries, truth.label_names), not_asked)
        further |= _all_classes(_scores(wide, truth.label_names, movies), left_out)
        rest.append(wide.of_classes(left_out))
        del wide

    matched = match_labels(entries, classes)
    notes = [*truth.notes, *_notes(entries, sum(part.detections.height for part in [matched, *rest]))]
    ranking = _without_unknowable(matched, not_asked)
    if ignored := matched.detections.height - ranking.detections.height:
        notes.append(f"Ignored {ignored:,} detections of a class that was never asked on their keyframe.")
    if len(movies) == 1:
        notes.append("Confidence intervals need at least two movies.")
    if left_out and not is_widened:
        notes.append(f"The mean leaves out these classes, which the label map lacks: {some(left_out, 30)}.")
    cause = mismatch(truth, entries)
    notes += [] if cause else gaps(truth, entries)
    entries = replace(entries, detections=entries.detections.clear())  # tubes need their memory
    del matched

    scores = _scores(ranking, names, movies)
    scores["classes_without_truth"] = [
        {"id": key, "name": names[key]} for key in sorted(names.keys() - present)
    ]
    if truth.label_names and not left_out:
        further |= _all_classes(scores, left_out)
    if video:
        further |= _video(entries, ranking, names, movies, notes)
    return Evaluation(scores | further, joined([*rest, ranking]), cause, notes)


def _all_classes(scores: dict[str, Any], left_out: set[int]) -> dict[str, Any]:
    means = {f"{key}_all_classes": scores[key] for key in ("map", "interval") if key in scores}
    return means | {"classes_left_out": [row for row in scores["classes"] if row["id"] in left_out]}


def _video(
    entries: Contest, ranking: Ranking, names: Mapping[int, str], movies: list[str], notes: list[str]
) -> dict[str, Any]:
    """Over the keyframes that have person ids. Adds to `notes` where there are none."""
    if entries.truths["person_id"].is_null().all():
        notes.append("Video-mAP needs person ids that link the true boxes, and this ground truth has none.")
        return {}
    unlinked = unlinked_keyframes(entries)
    if unlinked.height:
        notes.append(
            f"Video-mAP leaves out {unlinked.height:,} of the {entries.keyframes.height:,} keyframes, "
            f"where no person ids link the true boxes. They are in {some(unlinked['video_id'].unique())}."
        )
    rows = [
        {"linking": linking, "iou": threshold, **_scores(tubes, names, movies)}
        for (linking, threshold), tubes in match_tubes(entries, ranking, unlinked).items()
    ]
    return {"video": rows}


def _without_unknowable(ranking: Ranking, not_asked: pl.DataFrame | None) -> Ranking:
    """Hits stay, since someone else on the keyframe may have been asked."""
    if not_asked is None or not_asked.is_empty():
        return ranking
    place = [*KEYFRAME, "action_id", "hit"]
    types = ranking.detections.select(place).schema
    wrong = not_asked.with_columns(hit=False).cast(types, strict=False)
    parts = [ranking.detections.clear(), *ranking.detections.iter_slices(ROWS_AT_ONCE)]
    kept = pl.concat(part.join(wrong, place, how="anti", maintain_order="left") for part in parts)
    return replace(ranking, detections=kept)


def _scores(ranking: Ranking, names: Mapping[int, str], movies: list[str]) -> dict[str, Any]:
    rows: list[dict[str, Any]] = [
        {
            "id": action_id,
            "name": names.get(action_id, str(action_id)),
            "ap": average_precision(detections["hit"].to_numpy(), truths.height),
            "support": truths.height,
        }
        for action_id, detections, truths in ranking.classes()
    ]
    scores: dict[str, Any] = {"map": fmean(row["ap"] for row in rows) if rows else None, "classes": rows}
    if rows and len(movies) > 1:
        from evaluation.bootstrap import intervals  # SciPy is slow to import

        scores["interval"], by_class = intervals(ranking, movies)
        for row in rows:
            row["interval"] = by_class[row["id"]]
    return scores


def _notes(entries: Contest, ranked: int) -> Iterator[str]:
    """Why a score may be lower than expected."""
    given, counting = entries.given, entries.detections.height
    if given.unscored:
        yield (
            f"{given.unscored:,} of the {given.count:,} detections have no score, so each counts as 1, as in "
            "AVA's official evaluator. AP depends on their ranking: put the model's confidence in column 8."
        )
    elif len(given.scores) == 1 and given.count > 1:
        yield (
            f"Every detection has the score {max(given.scores):g}. "
            "AP depends on their ranking: put the model's confidence in column 8."
        )
    elif len(given.scores) > 1 and given.whole_scores:
        yield (
            f"The scores are all whole numbers, from {min(given.scores):g} to {max(given.scores):g}. "
            "If column 8 holds person ids, put the model's confidence there instead."
        )
    if given.for_everyone:
        yield (
            f"{given.for_everyone:,} detections name no individual, so each counts for all of them. "
            "To tell them apart, give the file a header row and a column person_id."
        )
    if elsewhere := given.count - given.placed:
        or_people = " or individuals" if "person_id" in entries.keyframes else ""
        yield (
            f"Ignored {elsewhere:,} of {given.count:,} detections: "
            f"their keyframes{or_people} are excluded or not in the ground truth."
        )
    if unlabelled := entries.detections["action_id"].null_count():
        yield f"{unlabelled:,} detections have no action id. They count only toward actor detection."
    if unused := counting - unlabelled - ranked:
        yield (
            f"Ignored {unused:,} detections that are of an unlisted class, beyond a keyframe's 50 best, "
            "or without area."
        )
