"""A large table in parts, since sorting or grouping all of it takes several times its size."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

PART_ROWS = 200_000


def keyframe_parts(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """At least one part, each of whole keyframes, in order. A keyframe's rows keep their order."""
    movie = rows["video_id"].cast(pl.Enum(rows["video_id"].unique().sort())).to_physical().to_numpy()
    times = rows["time_ms"].to_numpy()
    order = np.lexsort((times, movie))
    starts = np.flatnonzero((np.diff(movie[order]) != 0) | (np.diff(times[order]) != 0)) + 1
    cuts = starts[np.diff(starts // PART_ROWS, prepend=0) > 0]
    for start, stop in pairwise([0, *cuts, rows.height]):
        yield rows[order[start:stop]]
