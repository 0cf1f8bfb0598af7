"""The original videos' pixels and frames, in which MOT and CVAT count."""

import math

from core.errors import BadInput
from formats.keyframe_boxes import MovieShape
from movies.files import source_name
from movies.models import Movie
from movies.storage.files import media
from releases.dataset import Dataset
from releases.exports.catalogue import check_folder_name
from releases.imports.shapes import Shapes
from releases.manifest import MovieEntry
from releases.summary import counted, named


def check_videos(dataset: Dataset, splits: list[str], format_name: str) -> list[str]:
    movies = [movie for movie in dataset.movies if movie.split in splits]
    for movie in movies:
        check_folder_name(movie.name)
    waiting = sum(not movie.sha256 for movie in movies)
    if waiting == len(movies):
        raise BadInput(f"{format_name} tracks are in pixels and frames, so add the movies' videos first.")
    notes = []
    if waiting:
        notes.append(f"Of those, left out {counted(waiting, 'movie')} with no video to give pixels.")
    if gone := [movie for movie in movies if movie.sha256 and not _with_video(movie)]:
        notes.append(f"The video of {named(gone)} is gone, so its frames were counted at a steady rate.")
    return notes


def shape_of(movie: MovieEntry) -> MovieShape:
    """As a tracker sees the video, and as an import reads the tracks back."""
    stored = _with_video(movie)
    measured = Shapes({movie.name: stored}).of(movie.name) if stored else None
    return measured or MovieShape(movie.width, movie.height, movie.fps)


def frame_count(movie: MovieEntry, shape: MovieShape, last_labelled: float) -> int:
    """To the video's end, which may be later than the last labelled stretch."""
    count = max(len(shape.times_ms), int(last_labelled) + 1)
    return max(count, math.ceil(movie.end_ms * movie.fps / 1000)) if len(shape.times_ms) == 1 else count


def _with_video(movie: MovieEntry) -> Movie | None:
    stored = Movie.objects.filter(pk=movie.id, sha256=movie.sha256).first()
    return stored if stored and media.exists(source_name(stored.pk)) else None
