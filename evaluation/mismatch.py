"""Why detections and ground truth fail to meet, which is the usual cause of an mAP of 0."""

from collections.abc import Iterable, Iterator

import polars as pl

from core.names import first_few
from evaluation.contest import Contest
from evaluation.truth import GroundTruth
from formats.text import shown

MOST_QUOTED = 3


def mismatch(truth: GroundTruth, contest: Contest) -> str:
    """Empty if any labelled detection can count."""
    given, movies = contest.given, set(contest.keyframes["video_id"].unique())
    if not given.count:
        return "There are no detections."
    if contest.detections.is_empty():
        if truth.whole_scene and given.people and given.people.isdisjoint(contest.keyframes["person_id"]):
            return (
                f"No detection's person id is an individual's. The detections have {some(given.people)}; "
                f"the ground truth has {some(contest.keyframes['person_id'].unique())}."
            )
        if shared := movies & given.spans_ms.keys():
            return _other_times(min(shared), contest)
        return (
            "No detection's video id is in the ground truth. "
            f"The detections have {some(given.spans_ms)}; the ground truth has {some(movies)}. "
            f"{_advice_on_ids(truth, given.spans_ms)}"
        )
    true_actions = set(contest.truths["action_id"].drop_nulls().unique())
    if given.actions and true_actions and not given.actions & true_actions:
        return (
            "No detection's action id is in the ground truth. "
            f"The detections have {some(given.actions)}; the ground truth has {some(true_actions)}."
        )
    return ""


def gaps(truth: GroundTruth, contest: Contest) -> Iterator[str]:
    """What lowers a score without making it 0."""
    given = contest.given
    if truth.label_names and (unknown := given.actions - truth.label_names.keys()):
        yield f"These action ids are not in the vocabulary: {some(unknown)}. Check the model's numbering."
    strangers = given.spans_ms.keys() - (truth.splits or truth.intervals_ms).keys()
    if strangers and (passed_over := set(contest.truths["video_id"].unique()) - given.spans_ms.keys()):
        yield (
            f"Only the detections have the video ids {some(strangers)}; "
            f"only the ground truth has {some(passed_over)}."
        )
    peopled = set(contest.truths["step"].unique())
    if bare := len(peopled.difference(contest.detections["step"].unique())):
        which = (
            "keyframes, counted once for each individual"
            if truth.whole_scene
            else "keyframes that have people"
        )
        yield f"There is no detection on {bare:,} of the {len(peopled):,} {which}."


def some(values: Iterable[str] | Iterable[int], most: int = MOST_QUOTED) -> str:
    return first_few([shown(value) if isinstance(value, str) else value for value in sorted(values)], most)


def _advice_on_ids(truth: GroundTruth, video_ids: Iterable[str]) -> str:
    if truth.splits is None:
        return "The two files must spell a video id alike."
    if elsewhere := sorted({truth.splits[name] for name in video_ids if name in truth.splits}):
        return f"The detections are of movies in the {' and the '.join(elsewhere)} split."
    return "A video id is a movie's name in this project."


def _other_times(movie: str, contest: Contest) -> str:
    true = contest.keyframes.filter(pl.col("video_id") == movie)["time_ms"]
    return (
        "No detection's timestamp is a keyframe of the ground truth. "
        f"In {shown(movie)}, the detections are {_span(*contest.given.spans_ms[movie])}, "
        f"and the ground truth is {_span(true[0], true[-1])}. "
        "A timestamp is in seconds from the start of the movie, not a frame number."
    )


def _span(first_ms: int, last_ms: int) -> str:
    first, last = f"{first_ms / 1000:.10g}", f"{last_ms / 1000:.10g}"
    return f"at {first} s" if first == last else f"from {first} to {last} s"
