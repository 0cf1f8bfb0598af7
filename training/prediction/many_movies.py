"""Starts a run's predictions on many movies at once."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from core.errors import BadInput
from movies.models import Movie
from projects.models import lock_project
from training.models import Prediction, Run
from training.prediction.names import check_threshold
from training.prediction.tasks import predict_movie
from training.runs.states import STOPPED, predictions_of


@dataclass(frozen=True)
class Started:
    """The ids of the movies, by what became of them."""

    started: list[int]
    kept: list[int]  # they have this prediction already, or it is on its way
    not_ready: list[int]  # they have no video yet, or are still being cut


@transaction.atomic
def start_predictions(run: Run, movies: QuerySet[Movie], threshold: float) -> Started:
    """Doing it again starts only what is missing or has failed, so no finished work is thrown away."""
    check_threshold(threshold)
    if not run.weights:
        raise BadInput(f"Run {run.pk} has not finished, so there is no model to predict with.")
    lock_project(run.project_id)
    is_cut = dict(movies.select_for_update(no_key=True).order_by("pk").values_list("pk", "fully_cut"))
    same = predictions_of(run.project).filter(run=run, threshold=threshold).exclude(state__in=STOPPED)
    kept = is_cut.keys() & set(same.values_list("movie", flat=True))
    new = [movie for movie, cut in is_cut.items() if cut and movie not in kept]
    run.predictions.filter(movie__in=new).delete()
    Prediction.objects.bulk_create(Prediction(run=run, movie_id=movie, threshold=threshold) for movie in new)
    predict_movie.restart_all(run.predictions.filter(movie__in=new).select_related("movie"))
    return Started(new, sorted(kept), [movie for movie, cut in is_cut.items() if not cut])
