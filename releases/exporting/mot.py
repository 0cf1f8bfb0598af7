"""MOTChallenge's layout: a folder for each movie, with its tracks and its picture's size."""

import math
from collections.abc import Iterator

import polars as pl

from formats.ava import write_exclusions
from formats.errors import BadInput
from formats.mot import write_mot
from formats.sampling import MovieShape, frame_on_screen
from releases.dataset import Dataset
from releases.exporting.catalogue import File, check_folder_name
from releases.snapshot import EXCLUDED
from releases.summary import counted

SEQUENCE = """[Sequence]
name={movie.name}
frameRate={movie.fps:.6g}
seqLength={frames}
imWidth={movie.width}
imHeight={movie.height}
"""


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    movies = [movie for movie in dataset.movies if movie.split in splits]
    for movie in movies:
        check_folder_name(movie.name)
    waiting = sum(not movie.sha256 for movie in movies)
    if waiting == len(movies):
        raise BadInput("MOT tracks are in pixels and frames, so add the movies' videos first.")
    return (
        [f"Of those, left out {counted(waiting, 'movie')} with no video to give pixels."] if waiting else []
    )


def files(dataset: Dataset, splits: list[str]) -> Iterator[File]:
    for split in splits:
        yield File(f"{split}_excluded_timestamps.csv", write_exclusions(dataset.tables(EXCLUDED, split)))
        names = []
        for movie, rows in dataset.by_movie(split):
            if movie.sha256:
                names.append(movie.name)
                folder, shape = f"{split}/{movie.name}", MovieShape(movie.width, movie.height, movie.fps)
                frames = math.ceil(max(movie.end_ms, rows["time_ms"][-1] + 1) * movie.fps / 1000)
                yield File(f"{folder}/seqinfo.ini", [SEQUENCE.format(movie=movie, frames=frames).encode()])
                yield File(f"{folder}/gt/gt.txt", write_mot([_one_keyframe_a_frame(rows, movie.fps)], shape))
        if names:  # where TrackEval looks for the list of sequences
            yield File(f"{split}/seqmaps/MOT17-{split}.txt", ["\n".join(["name", *names, ""]).encode()])


def _one_keyframe_a_frame(rows: pl.DataFrame, fps: float) -> pl.DataFrame:
    """Slow footage shows one frame at several keyframes, and a person can be on a frame only once."""
    time = pl.col("time_ms")
    return rows.filter(time == time.min().over(frame_on_screen(time, fps)))
