"""Movies entering and leaving the pipeline."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from annotation.models import Answer, Example, Lease, Round, Submission
from consensus.models import Truth
from detection.models import Box, Candidates
from movies.models import Keyframe, Movie
from movies.new_movie import Placement, store_movie
from pipeline.ingest.progress import jobs_of
from pipeline.tasks import cut_movie, propose_boxes
from projects.models import Project

# Django would load each of a movie's keyframes, boxes and answers to follow its cascades. So these tables,
# and all that refer to them, go first, in this order. With each is the way from its rows to their movie.
BULKY: dict[type[Model], str] = {
    Lease: "round__movie",
    Answer: "round__movie",
    Submission: "movie",
    Round: "movie",
    Truth: "box__movie",
    Example: "box__movie",
    Box: "movie",
    Candidates: "keyframe__movie",
    Keyframe: "movie",
}


def add_movie(project: Project, path: Path, placement: Placement | None = None, move: bool = False) -> Movie:
    def start(movie: Movie) -> None:
        cut_movie.enqueue(movie)
        propose_boxes.enqueue(movie)

    return store_movie(project, path, placement or Placement(), then=start, move=move)


def add_sample(project: Project) -> Movie:
    from movies.video.sample import write_sample

    with TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        write_sample(path)
        return add_movie(project, path)


@transaction.atomic
def delete_movie(movie_id: int) -> None:
    """Removes the movie with its footage, boxes, answers and ground truth."""
    # Unlike `changing`, this also keeps out new rows that would point at the movie.
    if movie := Movie.objects.select_for_update().filter(pk=movie_id).first():
        jobs_of([movie]).delete()
        for model, path in BULKY.items():
            _delete_unread(model._default_manager.filter(**{path: movie}))
        movie.delete()


def _delete_unread(rows: QuerySet) -> None:
    ids, values = rows.values("pk").query.sql_with_params()
    table = rows.model._meta
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table.db_table} WHERE {table.pk.column} IN ({ids})", values)
