"""Scoring detections against ground truth: the one entry point for the command, the pages and training."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import polars as pl

from evaluation.frame_map import Contest, contest, match_actors, match_labels
from evaluation.ranking import Ranking, average_precision
from evaluation.video_map import match_tubes
from formats.annotations import KEYFRAME, Annotations
from formats.errors import BadInput


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, Any]  # what `tercet evaluate --json` prints
    ranking: Ranking  # of labelled boxes, for curves, false alarms and misses
    notes: list[str]  # what was ignored or could not be measured, in sentences for the user


def evaluate(
    truth: Annotations,
    detections: Annotations,
    classes: Mapping[int, str] | None = None,
    excluded: pl.DataFrame | None = None,
    *,
    not_asked: pl.DataFrame | None = None,
    video: bool = False,
    actors: bool = False,
    intervals: bool = False,
) -> Evaluation:
    """Frame-mAP over `classes` (names by id; all, if None), and the further measures asked for.

    `not_asked` has keyframes, each with an `action_id` that cannot be a false alarm there.
    """
    entries = contest(truth, detections, excluded)
    ranking = match_labels(entries, classes)
    if ranking.truths.is_empty() and not (actors and entries.truths.height):
        raise BadInput(
            "There is nothing to score: the ground truth has no label that is of a listed class "
            "and on a keyframe that is not excluded."
        )
    notes = _notes(entries, ranking)
    if not_asked is not None and not_asked.height:
        judged = _without_unknowable(ranking, not_asked)
        if ignored := ranking.detections.height - judged.detections.height:
            notes.append(f"Ignored {ignored:,} detections of a class that was never asked on their keyframe.")
        ranking = judged
    movies = entries.keyframes["video_id"].unique().sort().to_list() if intervals else []
    if len(movies) == 1:
        notes.append("Confidence intervals need at least two movies.")
    names = classes or {}
    scores = _scores(ranking, names, movies)
    scored = {row["id"] for row in scores["classes"]}
    scores["classes_without_truth"] = [
        {"id": key, "name": names[key]} for key in sorted(names.keys() - scored)
    ]
    if actors:
        found = _scores(match_actors(entries), {}, movies)["classes"][0]
        scores["actors"] = {key: value for key, value in found.items() if key not in ("id", "name")}
    if video and entries.truths["person_id"].is_null().all():
        notes.append("Video-mAP needs person ids in column 8 of the ground truth, which has none.")
    elif video:
        scores["video"] = [
            {"linking": linking, "iou": threshold, **_scores(tubes, names, movies)}
            for (linking, threshold), tubes in match_tubes(entries, ranking).items()
        ]
    return Evaluation(scores, ranking, notes)


def _without_unknowable(ranking: Ranking, not_asked: pl.DataFrame) -> Ranking:
    """Hits stay, since someone else on the keyframe may have been asked."""
    wrong = not_asked.with_columns(hit=False)
    kept = ranking.detections.join(wrong, [*KEYFRAME, "action_id", "hit"], how="anti", maintain_order="left")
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


def _notes(entries: Contest, ranking: Ranking) -> list[str]:
    """Why a score may be lower than expected."""
    given = entries.detections.height
    lacks_action = entries.detections["action_id"].is_null().filter(entries.steps > 0)
    notes = [] if given else ["There are no detections."]
    if elsewhere := given - len(lacks_action):
        notes.append(
            f"Ignored {elsewhere:,} of {given:,} detections: "
            "their keyframes are excluded or not in the ground truth."
        )
    if unlabelled := int(lacks_action.sum()):
        notes.append(f"{unlabelled:,} detections have no action id. They count only toward actor detection.")
    if unused := len(lacks_action) - unlabelled - ranking.detections.height:
        notes.append(
            f"Ignored {unused:,} detections that are of an unlisted class, beyond a keyframe's 50 best, "
            "or without area."
        )
    return notes
