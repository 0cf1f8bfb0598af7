"""Gives a movie the boxes that would follow from given candidates, with no model."""

from types import SimpleNamespace

import numpy as np

from annotation.movie_lock import changing
from detection.proposals import store_proposals
from pipeline.stages import advance


def give_candidates(movie, candidates, threshold=0.9):
    """`candidates` has rows of corners and score for each keyframe."""
    keyframes = list(movie.keyframes.order_by("time_ms"))
    found = [np.array(rows, float).reshape(-1, 5) for rows in candidates]
    with changing(movie.pk) as locked:
        store_proposals(locked, keyframes, found, SimpleNamespace(name="given", threshold=threshold))
        advance(locked, [keyframe.time_ms for keyframe in keyframes])
    return movie
