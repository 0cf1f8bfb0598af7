"""What a model saw on one keyframe. The output files are all written from a stream of these."""

from dataclasses import dataclass

import numpy as np

# In place of a tracklet, for a box that is too doubtful to draw or to follow.
DOUBTFUL = -1


@dataclass(frozen=True)
class Moment:
    time_ms: int
    people: list[int]  # tracklets
    boxes: np.ndarray  # (n, 4) in 0..1
    scores: np.ndarray  # (n, classes) in 0..1
