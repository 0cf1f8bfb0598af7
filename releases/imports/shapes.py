"""The size and the frames of the project's movies, for files that count in pixels and frames."""

from dataclasses import replace

from core.errors import BadInput
from formats.keyframe_boxes import MovieShape
from formats.text import shown
from movies.models import Movie
from movies.sources import source_path


class Shapes:
    """Opens a movie's video when a file first needs it. Only the video tells its frames, as rates vary."""

    def __init__(self, movies: dict[str, Movie]) -> None:
        self._movies = movies
        self._shapes: dict[str, MovieShape] = {}

    def of(self, name: str) -> MovieShape | None:
        movie = self._movies.get(name)
        if movie and movie.width and name not in self._shapes:
            self._shapes[name] = measured(movie)
        return self._shapes.get(name)


def measured(movie: Movie) -> MovieShape:
    from movies.cutting import STILL_LONG_SIDE
    from movies.video.frame_times import frames_of

    shape = MovieShape(movie.width, movie.height, movie.fps, movie.interval_ms)
    with source_path(movie) as path:
        try:
            frames = frames_of(path)
        except BadInput as error:
            raise BadInput(f"The frames of {shown(movie.name)} cannot be counted. {error}") from error
    # A browser makes pixels square by stretching one side, never by squeezing.
    stretch = max(frames.width / movie.width, frames.height / movie.height)
    shrink = min(1, STILL_LONG_SIDE / max(movie.width, movie.height))
    return replace(
        shape,
        width=frames.width,
        height=frames.height,
        times_ms=frames.times_ms,
        end_ms=frames.end_ms,
        player_size=(round(movie.width * stretch), round(movie.height * stretch)),
        still_size=(round(movie.width * shrink), round(movie.height * shrink)),
    )
