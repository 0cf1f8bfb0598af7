"""From pixels and frame numbers to normalised boxes on a project's keyframes."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.errors import BadInput
from formats.annotations import BOX, MAX_SECONDS, PERSON_SCORE, SCHEMA, Annotations
from formats.meanings import Kind, Meanings, how_to_correct
from formats.text import shown, standard_text
from formats.video_ids import VIDEO_SUFFIX

MAX_BOXES = 3_000_000  # counted once for each action
MAX_NAME_CHARACTERS = 255
ROWS_AT_ONCE = 10_000
# In frames. Keeps a frame that starts exactly on a keyframe from being missed through rounding.
FRAME_TOLERANCE = 1e-6
MOST_OUTSIDE = 0.05
PICTURE_SUFFIX = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?|gif)\Z", re.IGNORECASE)
PICTURE_SIZE, AUTOMATIC = "picture-size", "automatic"
# What readers hand over. `frame` counts from 0. width and height, of the picture that the boxes were
# drawn on, are null where the file does not say. Boxes from 0 to 1 have 1, and a column `in_fractions`.
PIXEL_SCHEMA = pl.Schema(
    {
        "video_id": pl.String,
        "frame": pl.Float64,
        **dict.fromkeys(BOX, pl.Float64),
        "label": pl.String,
        "person_id": pl.Int64,
        "width": pl.Float64,
        "height": pl.Float64,
    }
)


@dataclass(frozen=True)
class MovieShape:
    width: int  # of the upright picture, in the original's own pixels
    height: int
    fps: float
    interval_ms: int | None = None
    # When each frame starts, rounded up as the decoder does. Without them, and after them, fps decides.
    times_ms: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))
    # With square pixels, as a player shows it, and as in the stills that Tercet cuts.
    player_size: tuple[int, int] | None = None
    still_size: tuple[int, int] | None = None
    end_ms: int | None = None  # of the last frame in `times_ms`

    def start_of(self, frames: NDArray) -> NDArray:
        listed = np.minimum(frames, len(self.times_ms) - 1).astype(np.int64)
        past = np.ceil((frames - listed - FRAME_TOLERANCE) * 1000 / self.fps).clip(0)
        starts = self.times_ms[listed] + past
        return starts if self.end_ms is None else np.where(frames == len(self.times_ms), self.end_ms, starts)

    def frame_at(self, times_ms: NDArray) -> NDArray:
        after_last = (times_ms - self.times_ms[-1]).clip(0) * self.fps / 1000
        return np.searchsorted(self.times_ms, times_ms, "right") - 1 + np.floor(after_last + FRAME_TOLERANCE)


@dataclass(frozen=True)
class Sampling:
    """What a reader is told of the project and of the user's wishes."""

    shape_of: Callable[[str], MovieShape | None]  # by video id; None for a movie that is not known yet
    interval_ms: int = 1000  # where a movie's shape has none
    meanings: Meanings = field(default_factory=Meanings)
    actions: Collection[str] = ()  # the vocabulary's names, as `name_key` gives them


class UnknownMovies(BadInput):
    """A file needs its movies, and the project has none of them."""


def movie_name(file_name: str) -> str:
    """The video id of a movie's file, with either kind of slash in its path."""
    name = PureWindowsPath(standard_text(file_name.strip())).name
    return PICTURE_SUFFIX.sub("", VIDEO_SUFFIX.sub("", name))


def gathered(path: Path, rows: Iterable[tuple], schema: pl.Schema) -> pl.DataFrame:
    """A table that holds each name once, since a file can stand for far more rows and text than it has."""
    texts = [place for place, kind in enumerate(schema.dtypes()) if kind == pl.String]
    numbers: dict[str | None, int] = {}

    def numbered(row: tuple) -> list:
        cells = list(row)
        for place in texts:
            if len(name := cells[place] or "") > MAX_NAME_CHARACTERS:
                raise BadInput(
                    f"{path.name}: the name {shown(name)} is over {MAX_NAME_CHARACTERS} characters."
                )
            cells[place] = numbers.setdefault(cells[place], len(numbers))
        return cells

    compact = {name: pl.UInt32() if kind == pl.String else kind for name, kind in schema.items()}
    table, remaining = pl.DataFrame(schema=compact), map(numbered, rows)
    while batch := list(islice(remaining, ROWS_AT_ONCE)):
        table.vstack(pl.DataFrame(batch, compact, orient="row"), in_place=True)
        if table.height > MAX_BOXES:
            raise too_many_boxes(path)
    names = pl.Series(list(numbers), dtype=pl.String)
    return table.with_columns(names.gather(own).alias(own.name) for own in map(table.to_series, texts))


def with_shapes(path: Path, rows: pl.DataFrame, sampling: Sampling) -> tuple[pl.DataFrame, list[str]]:
    """Rows of known movies, with fps, interval, width and height filled in; and a note about the others."""
    if rows.is_empty():
        raise BadInput(f"{path.name} holds no boxes.")
    shapes = {name: sampling.shape_of(name) for name in rows["video_id"].unique(maintain_order=True)}
    known = [
        {
            "video_id": name,
            "fps": float(shape.fps),
            "interval": shape.interval_ms or sampling.interval_ms,
            "movie_width": shape.width,
            "movie_height": shape.height,
        }
        for name, shape in shapes.items()
        if shape and min(shape.width, shape.height, shape.fps) > 0
    ]
    unknown = sorted(shapes.keys() - {row["video_id"] for row in known})
    examples = ", ".join(map(shown, unknown[:3])) + (f" and {len(unknown) - 3:,} more" if unknown[3:] else "")
    if not known:
        raise UnknownMovies(
            f"{path.name} counts in frames or pixels, so it needs the size and frame rate of its movie, "
            f"{examples}. Add the movie first, or say which movie the file is for."
        )
    rows = pl.concat([pl.DataFrame(schema=PIXEL_SCHEMA), rows], how="diagonal_relaxed")
    rows = rows.join(pl.DataFrame(known), on="video_id", maintain_order="left")
    rows = rows.with_columns(pl.coalesce(side, f"movie_{side}") for side in ("width", "height"))
    if "in_fractions" not in rows:
        rows = _in_picture(path, rows, sampling.meanings)
    return rows, [f"Left out the boxes of movies that have not been added: {examples}."] if unknown else []


def _in_picture(path: Path, rows: pl.DataFrame, meanings: Meanings) -> pl.DataFrame:
    usual = "{:g}x{:g}".format(*rows.select("width", "height").row(0))
    size = meanings.take(path, Kind.SETTING, PICTURE_SIZE, AUTOMATIC, example=usual).taken
    if size != AUTOMATIC:
        if not (sides := re.fullmatch(r"([0-9]{1,5}) ?[x×] ?([0-9]{1,5})", size)):
            raise BadInput(f"The {PICTURE_SIZE} should be {AUTOMATIC} or like 1920x1080, not {shown(size)}.")
        rows = rows.with_columns(width=float(sides[1]), height=float(sides[2]))
    _check_fit(path, rows)
    return rows


def _check_fit(path: Path, rows: pl.DataFrame) -> None:
    if not rows.select(pl.all_horizontal(pl.col(*BOX, "width", "height").is_finite()).all()).item():
        raise BadInput(f"{path.name} has a box whose coordinates are not all numbers.")
    if rows.select(pl.all_horizontal(pl.col(BOX).abs() <= 1).all()).item():
        raise BadInput(f"The boxes of {path.name} should be in pixels, but none is larger than one.")
    is_outside = (pl.col("x1") >= pl.col("width")) | (pl.col("y1") >= pl.col("height"))
    is_sizeless = pl.min_horizontal("width", "height") <= 0
    misfits = rows.filter((is_outside.mean().over("video_id") > MOST_OUTSIDE) | is_sizeless)
    if misfits.height:
        name, width, height = misfits.select("video_id", "width", "height").row(0)
        raise BadInput(
            f"Many boxes of {path.name} lie outside the {width:g}×{height:g} picture of {shown(name)}. "
            "They seem to have been drawn on a larger version of it. "
            f"Give its size {how_to_correct(Kind.SETTING, PICTURE_SIZE, '1920x1080')}."
        )


def on_keyframes(
    path: Path, rows: pl.DataFrame, sampling: Sampling, until: pl.Expr | None = None
) -> pl.DataFrame:
    """A copy of each row for every keyframe (`time_ms`) that shows a frame from its own to before `until`."""
    until = pl.col("frame") + 1 if until is None else until
    if not rows.select(((pl.col("frame") >= 0) & (until / pl.col("fps") <= MAX_SECONDS)).all()).item():
        raise BadInput(f"{path.name} has a frame before the start of its movie, or far beyond its end.")
    first, stop = (
        (by_movie(rows, sampling, MovieShape.start_of, frame) / rows["interval"]).ceil().cast(pl.Int64)
        for frame in (pl.col("frame"), until)
    )
    if (stop - first).sum() > MAX_BOXES:
        raise too_many_boxes(path)
    ranges = pl.int_ranges(first.filter(stop > first), stop.filter(stop > first))
    spread = rows.filter(stop > first).with_columns(time_ms=ranges).explode("time_ms")
    return spread.with_columns(pl.col("time_ms") * pl.col("interval"))


def by_movie(
    rows: pl.DataFrame, sampling: Sampling, convert: Callable[[MovieShape, NDArray], NDArray], value: pl.Expr
) -> pl.Series:
    """Each row's value, converted by the shape of its own movie."""
    values, converted = rows.select(value).to_series().to_numpy(), np.zeros(rows.height)
    places = rows.select("video_id").with_row_index().group_by("video_id").agg("index")
    for name, own in zip(places["video_id"], places["index"], strict=True):
        if shape := sampling.shape_of(name):
            converted[own.to_numpy()] = convert(shape, values[own.to_numpy()])
    return pl.Series(converted)


def too_many_boxes(path: Path) -> BadInput:
    return BadInput(f"{path.name} has more than {MAX_BOXES:,} boxes or labels, the limit for one file.")


def normalised(rows: pl.DataFrame, notes: Iterable[str]) -> Annotations:
    """Annotations from rows `with_shapes` and a time_ms. Labels are numbered from 1 in order of name."""
    label = pl.col("label").str.normalize("NFC")
    spellings = rows.select(pl.col("label").unique(maintain_order=True).drop_nulls())
    spellings = spellings.with_columns(name=label.first().over(label.str.to_lowercase()))
    ids = {name: number for number, name in enumerate(sorted(spellings["name"].unique()), 1)}
    numbers = {spelling: ids[name] for spelling, name in spellings.iter_rows()}
    scaled = rows.with_columns(
        pl.col("x1", "x2") / pl.col("width"),
        pl.col("y1", "y2") / pl.col("height"),
        action_id=pl.col("label").replace_strict(numbers, default=None, return_dtype=pl.Int64),
    )
    kept = [*SCHEMA, *([PERSON_SCORE] if PERSON_SCORE in rows else [])]
    table = pl.concat([pl.DataFrame(schema=SCHEMA), scaled], how="diagonal_relaxed").select(kept)
    if table.is_empty():
        notes = [*notes, "No box falls on a keyframe. A shorter keyframe interval would keep some."]
    return Annotations(table, label_names={number: name for name, number in ids.items()}, notes=tuple(notes))


def sampled(path: Path, rows: pl.DataFrame, sampling: Sampling, notes: Iterable[str] = ()) -> Annotations:
    """Annotations from a file that has a box for every frame."""
    rows, left_out = with_shapes(path, rows, sampling)
    return normalised(on_keyframes(path, rows, sampling), [*notes, *left_out])
