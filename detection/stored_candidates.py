"""Reads back what the proposer saw on a stretch of a movie."""

from collections.abc import Collection

import numpy as np

from detection.sources import NO_PROPOSER
from detection.tracks import REACH, Scene
from movies.models import Keyframe, Movie


def candidates_around(movie: Movie, times: Collection[int]) -> tuple[Scene, dict[int, float]]:
    """Of these keyframes and those within reach of them: the candidates, and the threshold, by time."""
    step = movie.interval_ms
    near = {time + steps * step for time in times for steps in range(-REACH, REACH + 1)}
    stored = movie.keyframes.filter(time_ms__in=near).values_list(
        "time_ms",
        "status",
        "shot_cut",
        "candidates__boxes",
        "candidates__threshold__value",
        "candidates__threshold__model",
    )
    rows, thresholds, cuts = {}, {}, set()
    for time, status, shot_cut, boxes, threshold, model in stored:
        if model not in (None, NO_PROPOSER):
            rows[time], thresholds[time] = np.array(boxes, float).reshape(-1, 5), threshold
        if shot_cut:
            cuts.add(time)
        if status != Keyframe.Status.OPEN:  # nothing is inferred from such footage, or across it
            cuts |= {time, time + step}
    return Scene(rows, cuts, step, movie.width / movie.height), thresholds
