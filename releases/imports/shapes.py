"""The size and the frames of the project's movies, for files that count in pixels and frames."""

from dataclasses import replace

from core.errors import BadInput
from formats.keyframe_boxes import MovieShape
from formats.text import shown
from movies.files import source_name
from movies.models import Movie
from movies.storage.files import media
from releases.imports.report import named


class Shapes:
    """Opens a movie's video when a file first needs it."""

    def __init__(self, movies: dict[str, Movie]) -> None:
        self._movies = movies
        self._shapes: dict[str, MovieShape] = {}
        self._lost: list[str] = []

    def of(self, name: str) -> MovieShape | None:
        movie = self._movies.get(name)
        if movie and movie.width and name not in self._shapes:
            self._shapes[name] = self._measured(movie)
        return self._shapes.get(name)

    def notes(self) -> list[str]:
        lost = f"The video of {named(self._lost)} is missing, so its frames were counted at a steady rate."
        return [lost] if self._lost else []

    def _measured(self, movie: Movie) -> MovieShape:
        from movies.cutting import STILL_LONG_SIDE
        from movies.video.frame_times import frames_of

        shape = MovieShape(movie.width, movie.height, movie.fps, movie.interval_ms)
        if not media.exists(source_name(movie.pk)):
            self._lost.append(movie.name)
            return shape
        with media.local_copy(source_name(movie.pk)) as path:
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
