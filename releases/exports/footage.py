"""What may be shown of a dataset's movies today. Footage is not frozen, so later flags and deletions hold."""

from collections.abc import Iterable, Sequence

import polars as pl
from django.db.models import Q

from formats.annotations import KEYFRAME_SCHEMA
from movies.mends import require_sources
from movies.models import Keyframe, Movie
from movies.sources import has_source
from movies.storage.files import has_file
from releases.exports.catalogue import check_folder_name
from releases.manifest import MovieEntry

WITHHELD = ~Q(status=Keyframe.Status.OPEN)
PICTURED = Q(status=Keyframe.Status.OPEN, has_still=True)


def keyframes_now(rows: pl.DataFrame, movies: Sequence[MovieEntry], wanted: Q) -> pl.DataFrame:
    """Of the movies in `rows`, under the names that the dataset has for them."""
    present = set(rows["video_id"].unique())
    names = {movie.id: movie.name for movie in movies if movie.name in present}
    found = Keyframe.objects.filter(wanted, movie__in=names).values_list("movie", "time_ms")
    return pl.DataFrame([(names[movie], time_ms) for movie, time_ms in found], KEYFRAME_SCHEMA, orient="row")


def require_files(movie: MovieEntry, names: Iterable[str]) -> None:
    """Refuses before a download begins, if a still or part is gone and cannot be made again."""
    check_folder_name(movie.name)
    stored = Movie.objects.filter(pk=movie.id).first()
    if stored and not has_source(stored) and not all(map(has_file, names)):
        require_sources([stored])
