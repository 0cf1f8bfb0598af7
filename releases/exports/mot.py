"""MOTChallenge's layout: a folder for each movie, with its tracks and its picture's size."""

from collections.abc import Iterator

import polars as pl

from formats.ava import write_exclusions
from formats.mot import write_mot
from releases.dataset import Dataset
from releases.exports.catalogue import File
from releases.exports.originals import check_videos, frame_count, shape_of
from releases.manifest import MovieEntry
from releases.snapshot import EXCLUDED

SEQUENCE = """[Sequence]
name={movie.name}
frameRate={movie.fps:.6g}
seqLength={frames}
imWidth={shape.width}
imHeight={shape.height}
"""


def check(dataset: Dataset, splits: list[str]) -> list[str]:
    return check_videos(dataset, splits, "MOT")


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
    shape = shape_of(movie)
    frames, time = pl.Series(shape.frame_at(rows["time_ms"].to_numpy())).clip(0), pl.col("time_ms")
    length = frame_count(shape, frames[-1])
    yield File(f"{folder}/seqinfo.ini", [SEQUENCE.format(movie=movie, shape=shape, frames=length).encode()])
    # Slow footage shows one frame at several keyframes, and a person can be on a frame only once.
    earliest = rows.with_columns(frame=frames).filter(time == time.min().over("frame"))
    yield File(f"{folder}/gt/gt.txt", write_mot([earliest], shape))
