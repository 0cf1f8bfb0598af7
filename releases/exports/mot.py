"""MOTChallenge's layout: a folder for each movie, with its tracks and its picture's size."""

import math
from collections.abc import Iterator

import polars as pl

from core.errors import BadInput
from formats.ava import write_exclusions
from formats.keyframe_boxes import MovieShape
from formats.mot import write_mot
from movies.files import source_name
from movies.models import Movie
from movies.storage.files import media
from releases.dataset import Dataset
from releases.exports.catalogue import File, check_folder_name
from releases.imports.shapes import Shapes
from releases.manifest import MovieEntry
from releases.snapshot import EXCLUDED
from releases.summary import counted, named

SEQUENCE = """[Sequence]
name={movie.name}
frameRate={movie.fps:.6g}
seqLength={frames}
imWidth={shape.width}
imHeight={shape.height}
"""


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    movies = [movie for movie in dataset.movies if movie.split in splits]
    for movie in movies:
        check_folder_name(movie.name)
    waiting = sum(not movie.sha256 for movie in movies)
    if waiting == len(movies):
        raise BadInput("MOT tracks are in pixels and frames, so add the movies' videos first.")
    notes = []
    if waiting:
        notes.append(f"Of those, left out {counted(waiting, 'movie')} with no video to give pixels.")
    if gone := [movie for movie in movies if movie.sha256 and not _with_video(movie)]:
        notes.append(f"The video of {named(gone)} is gone, so its frames were counted at a steady rate.")
    return notes


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    for split in splits:
        yield File(f"{split}_excluded_timestamps.csv", write_exclusions(dataset.tables(EXCLUDED, split)))
        names = []
        for movie, rows in dataset.by_movie(split):
            if movie.sha256:
                names.append(movie.name)
                yield from _sequence(f"{split}/{movie.name}", movie, rows)
        if names:  # where TrackEval looks for the list of sequences
            yield File(f"{split}/seqmaps/MOT17-{split}.txt", ["\n".join(["name", *names, ""]).encode()])


def _sequence(folder: str, movie: MovieEntry, rows: pl.DataFrame) -> Iterator[File]:
    shape = _shape_of(movie)
    frames, time = pl.Series(shape.frame_at(rows["time_ms"].to_numpy())).clip(0), pl.col("time_ms")
    # A tracker's output runs to the video's end, which may be later than the last labelled stretch.
    length = max(len(shape.times_ms), frames[-1] + 1)
    if len(shape.times_ms) == 1:
        length = max(length, math.ceil(movie.end_ms * movie.fps / 1000))
    yield File(
        f"{folder}/seqinfo.ini", [SEQUENCE.format(movie=movie, shape=shape, frames=int(length)).encode()]
    )
    # Slow footage shows one frame at several keyframes, and a person can be on a frame only once.
    earliest = rows.with_columns(frame=frames).filter(time == time.min().over("frame"))
    yield File(f"{folder}/gt/gt.txt", write_mot([earliest], shape))


def _shape_of(movie: MovieEntry) -> MovieShape:
    """As a tracker sees the video, and as an import reads the tracks back."""
    stored = _with_video(movie)
    measured = Shapes({movie.name: stored}).of(movie.name) if stored else None
    return measured or MovieShape(movie.width, movie.height, movie.fps)


def _with_video(movie: MovieEntry) -> Movie | None:
    stored = Movie.objects.filter(pk=movie.id, sha256=movie.sha256).first()
    return stored if stored and media.exists(source_name(stored.pk)) else None
