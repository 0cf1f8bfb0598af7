"""Why detections and ground truth fail to meet, which is the usual cause of an mAP of 0."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from formats.annotations import KEYFRAME, Annotations
from formats.text import shown

MOST_QUOTED = 3


def mismatch(truth: Annotations, detections: Annotations, splits: Mapping[str, str]) -> str:
    """Empty if any labelled detection can count. `splits` names the split of each movie in the project."""
    if detections.rows.is_empty():
        return "There is not one detection."
    true, given = truth.keyframes(), detections.rows.select(KEYFRAME).unique().sort(KEYFRAME)
    on_movies = given.join(true, on="video_id", how="semi", maintain_order="left")
    if on_movies.is_empty():
        elsewhere = sorted({splits[name] for name in given["video_id"].unique() if name in splits})
        return (
            "No detection's video id is in the ground truth. "
            f"The detections have {_some(given['video_id'].unique())}; "
            f"the ground truth has {_some(true['video_id'].unique())}. "
        ) + (
            f"The detections are of movies in the {' and the '.join(elsewhere)} split."
            if elsewhere
            else "A video id is a movie's name in this project."
        )
    if on_movies.join(true, on=KEYFRAME, how="semi").is_empty():
        movie = on_movies["video_id"][0]
        return (
            "No detection's timestamp is a keyframe of the ground truth. "
            f"In {shown(movie)}, the detections are {_span(given, movie)}, "
            f"and the ground truth is {_span(true, movie)}. "
            "A timestamp is in seconds from the start of the movie, not a frame number."
        )
    actions, true_actions = _actions(detections), _actions(truth)
    if actions and not actions & true_actions:
        return (
            "No detection's action id is in the ground truth. "
            f"The detections have {_some(actions)}; the ground truth has {_some(true_actions)}."
        )
    return ""


def gaps(truth: Annotations, detections: Annotations) -> Iterator[str]:
    """What lowers a score without making it 0."""
    if unknown := _actions(detections) - truth.label_names.keys():
        yield f"These action ids are not in the vocabulary: {_some(unknown)}. Check the model's numbering."
    peopled = truth.rows.select(KEYFRAME).unique()
    if bare := peopled.join(detections.rows.select(KEYFRAME).unique(), on=KEYFRAME, how="anti").height:
        yield f"There is no detection on {bare:,} of the {peopled.height:,} keyframes that have people."


def _actions(annotations: Annotations) -> set[int]:
    return set(annotations.rows["action_id"].drop_nulls().unique())


def _some(values: Iterable[str] | Iterable[int]) -> str:
    names = [shown(value) if isinstance(value, str) else str(value) for value in sorted(values)]
    more = len(names[MOST_QUOTED:])
    return ", ".join(names[:MOST_QUOTED]) + (f" and {more:,} more" if more else "")


def _span(keyframes: pl.DataFrame, movie: str) -> str:
    seconds = keyframes.filter(pl.col("video_id") == movie)["time_ms"] / 1000
    return (
        f"at {seconds[0]:.10g} s" if len(seconds) == 1 else f"from {seconds[0]:.10g} to {seconds[-1]:.10g} s"
    )
