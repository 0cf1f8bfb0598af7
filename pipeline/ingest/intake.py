"""Movies entering and leaving the pipeline."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from annotation.movie_lock import changing
from db.bulk import delete_with_dependants
from movies.models import Movie
from movies.new_movie import Placement, store_movie
from pipeline.ingest.preparation import cut_movie, give_boxes
from pipeline.ingest.progress import jobs_of
from projects.models import Project
from quality.hours import keep_hours


def add_movie(
    project: Project,
    path: Path,
    placement: Placement | None = None,
    move: bool = False,
    then: Callable[[Movie], object] = lambda movie: None,
) -> Movie:
    """`then` is called in the transaction that adds it."""

    def start(movie: Movie) -> None:
        with changing(movie.pk) as locked:  # imported labels may have been waiting for this video
            cut_movie.enqueue(locked)
            give_boxes(locked)
        then(movie)

    return store_movie(project, path, placement or Placement(), then=start, move=move)


def add_sample(project: Project) -> Movie:
    from movies.video.sample import write_sample

    with TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        write_sample(path)
        return add_movie(project, path)


@transaction.atomic
def delete_movie(movie_id: int, project_goes: bool = False) -> None:
    """Removes the movie with its footage, boxes, answers and ground truth. The project keeps its hours."""
    # Unlike `changing`, this also keeps out new rows that would point at the movie.
    if movie := Movie.objects.select_for_update().filter(pk=movie_id).first():
        jobs_of([movie]).delete()
        if not project_goes:
            keep_hours(movie)
        delete_with_dependants(movie.keyframes.all())
        delete_with_dependants(movie.submissions.all())
        movie.delete()
