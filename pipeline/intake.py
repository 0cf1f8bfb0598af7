"""Movies entering and leaving the pipeline."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from movies.adding import Placement, store_movie
from movies.models import Movie
from pipeline.progress import jobs_of
from pipeline.tasks import cut_movie, propose_boxes
from projects.models import Project


def add_movie(project: Project, path: Path, placement: Placement | None = None, move: bool = False) -> Movie:
    def start(movie: Movie) -> None:
        cut_movie.enqueue(movie)
        propose_boxes.enqueue(movie)

    return store_movie(project, path, placement or Placement(), then=start, move=move)


def add_sample(project: Project) -> Movie:
    from movies.sample import write_sample

    with TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        write_sample(path)
        return add_movie(project, path)


@transaction.atomic
def delete_movie(movie_id: int) -> None:
    """Removes the movie with its footage, boxes, answers and ground truth."""
    # Stronger than `lock_movie`, which lets new leases in.
    if movie := Movie.objects.select_for_update().filter(pk=movie_id).first():
        jobs_of([movie]).delete()
        movie.delete()
