"""The form in which every reader gives annotations and every writer takes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

MAX_SECONDS = 10**7
KEYFRAME = ["video_id", "time_ms"]
BOX = ["x1", "y1", "x2", "y2"]
SCHEMA = pl.Schema(
    {
        "video_id": pl.String,
        "time_ms": pl.Int64,
        **dict.fromkeys(BOX, pl.Float64),
        "action_id": pl.Int64,
        "person_id": pl.Int64,
        "score": pl.Float64,
    }
)
# A further column, where a file scores the person as well as their action.
PERSON_SCORE = "person_score"
KEYFRAME_SCHEMA = pl.Schema({name: SCHEMA[name] for name in KEYFRAME})
KEYFRAME_CLASS_SCHEMA = pl.Schema({name: SCHEMA[name] for name in [*KEYFRAME, "action_id"]})

PART_ROWS = 200_000


@dataclass(frozen=True)
class Annotations:
    # SCHEMA, one row per label; rows with the same keyframe and box are one person. action_id is null
    # for a box without a label, and person_id and score where the source has none. Readers of tables
    # add `line`.
    rows: pl.DataFrame
    # Keyframes that were checked and have nobody on them.
    empty_keyframes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=KEYFRAME_SCHEMA))
    # By action_id. Where a file names its labels, its ids mean nothing outside it: match by name.
    label_names: dict[int, str] = field(default_factory=dict)
    # What was left out or assumed, in sentences for the user.
    notes: tuple[str, ...] = ()
    # The names of all that its annotators could choose, where the file lists them.
    declared: tuple[str, ...] = ()
    # As in J-HMDB and UCF101-24, where bystanders have no box.
    actors_only: bool = False

    def keyframes(self) -> pl.DataFrame:
        """Every keyframe once, empty ones included, in order."""
        return pl.concat([self.rows.select(KEYFRAME), self.empty_keyframes]).unique().sort(KEYFRAME)


def keyframe_parts(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A large table in parts, since sorting or grouping all of it takes several times its size.

    There is at least one, each of whole keyframes, in order. A keyframe's rows keep their order.
    """
    movie = rows["video_id"].cast(pl.Enum(rows["video_id"].unique().sort())).to_physical().to_numpy()
    times = rows["time_ms"].to_numpy()
    order = np.lexsort((times, movie))
    starts = np.flatnonzero((np.diff(movie[order]) != 0) | (np.diff(times[order]) != 0)) + 1
    cuts = starts[np.diff(starts // PART_ROWS, prepend=0) > 0]
    for start, stop in pairwise([0, *cuts, rows.height]):
        yield rows[order[start:stop]]
