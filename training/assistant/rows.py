"""What the assistant knows of a project's footage: a row of numbers for each box."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Sorted by movie, person and time. All but `features` are (n,) integers."""

    movie: np.ndarray
    person: np.ndarray
    time_ms: np.ndarray
    box: np.ndarray
    interval_ms: np.ndarray
    features: np.ndarray  # (n, size) float32
    # Then a person is the same individual in every movie, and all of them look alike: as the whole picture.
    whole_scene: bool = False

    def __len__(self) -> int:
        return len(self.movie)

    def only(self, kept: np.ndarray) -> "Rows":
        columns = (self.movie, self.person, self.time_ms, self.box, self.interval_ms, self.features)
        movie, person, time_ms, box, interval_ms, features = (column[kept] for column in columns)
        return Rows(movie, person, time_ms, box, interval_ms, features, self.whole_scene)

    def follows(self) -> np.ndarray:
        """(n,): whether each row is the next keyframe of the tracklet in the row before."""
        follows = np.zeros(len(self), bool)
        same = (np.diff(self.movie) == 0) & (np.diff(self.person) == 0)
        follows[1:] = same & (np.diff(self.time_ms) == self.interval_ms[1:])
        return follows


def runs_of(follows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first row of its unbroken run, and the one after the last."""
    starts = np.flatnonzero(~follows)
    run = np.cumsum(~follows) - 1
    return starts[run], np.append(starts[1:], len(follows))[run]
