"""CVAT for video 1.1: a file for each movie, to upload to a task made from its original video."""

import json
from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from formats.annotations import BOX
from formats.ava import write_exclusions
from formats.cvat_writer import Shape, label_settings, write_cvat
from formats.keyframe_boxes import MovieShape
from formats.terms import is_person
from releases.dataset import Dataset
from releases.datasheet import held_back_notice
from releases.exports.ava import empty_keyframes, label_maps
from releases.exports.catalogue import File
from releases.exports.originals import check_videos, frame_count, shape_of
from releases.manifest import MovieEntry
from releases.snapshot import EXCLUDED, ROWS
from releases.summary import named

LONGEST_ATTRIBUTE = 64
README = """# Tracks for CVAT

1. Make a task from a movie's original video, with every frame. Paste the labels below into its Raw editor.
2. Choose Upload annotations, the format CVAT 1.1, and that movie's XML file.
3. To bring the work back, export it as CVAT for video 1.1, and import that into Tercet.

    {}
"""


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    notes = check_videos(dataset, splits, "CVAT")
    if long := [label for label in dataset.manifest.labels if len(label.name) > LONGEST_ATTRIBUTE]:
        notes.append(f"CVAT takes names of up to {LONGEST_ATTRIBUTE} characters. Shorten: {named(long)}.")
    return notes


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    # An import would take a track of a "dog" for a thing, and one of a "rat" for an action.
    label = dataset.manifest.subject if is_person(dataset.manifest.subject) else "individual"
    settings = json.dumps(label_settings(label, dataset.label_names.values()), ensure_ascii=False)
    settings = settings.replace("<", "\\u003c")  # the same to JSON, and no tag to a viewer of Markdown
    yield File("README.md", ["\n".join([README.format(settings), *held_back_notice(dataset)]).encode()])
    yield from (file for file in label_maps(dataset) if file.name != "README.md")
    movies = {movie.name: movie for movie in dataset.movies}
    for split in splits:
        yield File(f"{split}_excluded_timestamps.csv", write_exclusions(dataset.tables(EXCLUDED, split)))
        yield from empty_keyframes(dataset, split)
        unlinked = dataset.unlinked(split)
        for batch, piece in zip(dataset.batches(split), dataset.pieces([ROWS, EXCLUDED], split), strict=True):
            for (name,), rows in batch.drop_nulls("box_id").group_by("video_id", maintain_order=True):
                if movies[name].sha256:
                    times = pl.concat(table.filter(video_id=name)["time_ms"] for table in piece.values())
                    rows = _with_own_ids(rows, unlinked.filter(video_id=name)["time_ms"])
                    chunks = _movie(movies[name], rows, times.unique().sort(), label, dataset.label_names)
                    yield File(f"{split}/{name}.xml", chunks)


def _with_own_ids(rows: pl.DataFrame, unlinked: pl.Series) -> pl.DataFrame:
    """Where person ids mean nothing, each box is a track of its own."""
    is_alone, person = pl.col("time_ms").is_in(unlinked.implode()), pl.col("person_id")
    fresh = person.max() + (is_alone & pl.col("box_id").is_first_distinct()).cum_sum()
    return rows.with_columns(person_id=pl.when(is_alone).then(fresh).otherwise(person))


def _movie(
    movie: MovieEntry, rows: pl.DataFrame, times: pl.Series, label: str, actions: dict[int, str]
) -> Iterator[bytes]:
    """`times` are all its keyframes, settled or not."""
    shape, time = shape_of(movie), pl.col("time_ms")
    rows = rows.with_columns(
        pl.col("x1", "x2") * shape.width,
        pl.col("y1", "y2") * shape.height,
        frame=_frames(shape, rows["time_ms"]),
    )
    # Slow footage shows one frame at several keyframes, and a person can be on a frame only once.
    boxes = (
        rows.filter(time == time.min().over("frame"))
        .group_by("person_id", "frame")
        .agg(pl.col(BOX).first(), pl.col("action_id").drop_nulls())
        .sort("person_id", "frame")
    )
    following = {
        frame: next_frame
        for (time_ms, frame), (next_ms, next_frame) in pairwise(
            zip(times, _frames(shape, times), strict=True)
        )
        if next_ms - time_ms <= movie.interval_ms
    }
    length = frame_count(shape, rows["frame"][-1])
    tracks = (
        (person_id, list(_shapes(own, following, length)))
        for (person_id,), own in boxes.group_by("person_id", maintain_order=True)
    )
    return write_cvat(movie.name, (shape.width, shape.height), length, label, actions, tracks)


def _frames(shape: MovieShape, times: pl.Series) -> pl.Series:
    return pl.Series(shape.frame_at(times.to_numpy())).clip(0).cast(pl.Int64)


def _shapes(boxes: pl.DataFrame, following: dict[int, int], length: int) -> Iterator[Shape]:
    """CVAT moves a box on to the track's next, so the track goes outside unless that is the next keyframe."""
    upcoming = pl.col("frame").shift(-1).alias("next")
    for frame, next_frame, actions, *box in boxes.select("frame", upcoming, "action_id", *BOX).iter_rows():
        yield Shape(frame, box, actions)
        goes_on = next_frame is not None and next_frame in (frame + 1, following.get(frame))
        if not goes_on and frame + 1 < length:  # CVAT refuses a frame that the video lacks
            yield Shape(frame + 1, box, actions, outside=True)
