"""The original videos' pixels and frames, in which MOT and CVAT count."""

from core.errors import BadInput
from formats.keyframe_boxes import MovieShape
from movies.mends import require_sources
from movies.models import Movie
from releases.dataset import Dataset
from releases.exports.catalogue import check_folder_name
from releases.imports.shapes import measured
from releases.manifest import MovieEntry
from releases.summary import counted, named


def check_videos(dataset: Dataset, splits: list[str], format_name: str) -> list[str]:
    movies = [movie for movie in dataset.movies if movie.split in splits]
    for movie in movies:
        check_folder_name(movie.name)
    waiting = sum(not movie.sha256 for movie in movies)
    if waiting == len(movies):
        raise BadInput(f"{format_name} tracks are in pixels and frames, so add the movies' videos first.")
    require_sources(_stored([movie for movie in movies if movie.sha256]))
    note = f"Of those, left out {counted(waiting, 'movie')} with no video to give pixels."
    return [note] if waiting else []


def shape_of(movie: MovieEntry) -> MovieShape:
    """As a tracker sees the video, and as an import reads the tracks back."""
    return measured(*_stored([movie]))


def frame_count(shape: MovieShape, last_labelled: float) -> int:
    """To the video's end, which may be later than the last labelled stretch."""
    return max(len(shape.times_ms), int(last_labelled) + 1)


def _stored(movies: list[MovieEntry]) -> list[Movie]:
    stored = Movie.objects.in_bulk([movie.id for movie in movies])
    if deleted := [movie for movie in movies if movie.id not in stored]:
        raise BadInput(
            f"These tracks count each video's own frames, and the project no longer has {named(deleted)}. "
            "Choose another format, or a later release."
        )
    return list(stored.values())
