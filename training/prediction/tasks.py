"""Predicts on one of a project's movies, as a job."""

from dataclasses import asdict
from functools import partial

from django.db import transaction
from django.utils import timezone

from annotation.movie_lock import locked
from core.errors import BadInput
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from linking.stored_links import stored_linker
from movies.models import Keyframe, Movie
from movies.storage.scratch import scratch_folder
from training.models import Prediction, Run
from training.prediction.names import CONTENT_TYPES, THRESHOLD, check_threshold
from training.prediction.stored import store, withheld_times

# Of the progress bar, for a model that needs the proposer.
FINDING_SHARE = 0.6


@transaction.atomic
def start_prediction(run: Run, movie: Movie, threshold: float = THRESHOLD) -> Prediction:
    """It takes the place of an earlier one of the same run and movie."""
    check_threshold(threshold)
    if not run.weights:
        raise BadInput(f"Run {run.pk} has not finished, so there is no model to predict with.")
    if not movie.fully_cut:
        raise BadInput(f"The movie {movie} has no video yet, or is still being cut.")
    with locked(movie.pk):
        run.predictions.filter(movie=movie).delete()
        prediction = run.predictions.create(movie=movie, threshold=threshold)
        predict_movie.enqueue(prediction)
    return prediction


@job_kind("Predict", queue="training", priority=1)
def predict_movie(attempt: Attempt, prediction_id: int) -> None:
    from training.actions.people import example_of
    from training.actions.stored import footage_of, proposed_footage, stored_model
    from training.prediction.predictor import watch
    from training.prediction.writer import write_prediction

    waiting = Prediction.objects.filter(pk=prediction_id, finished=None)
    prediction = waiting.select_related("run", "movie__project").first()
    if prediction is None or prediction.run is None:
        return
    movie, threshold, model = prediction.movie, prediction.threshold, stored_model(prediction.run.weights)
    withheld_ms = withheld_times(movie)
    keyframes = movie.keyframes.filter(has_still=True, status=Keyframe.Status.OPEN).order_by("time_ms")
    times_ms = list(keyframes.values_list("time_ms", flat=True))
    if model.finds_people:
        begun, footage = 0.0, footage_of(movie, [example_of(time_ms, [], []) for time_ms in times_ms])
    else:
        begun = FINDING_SHARE
        footage = proposed_footage(movie, times_ms, lambda share: attempt.report(share * FINDING_SHARE))
    moments = watch(
        model,
        footage,
        stored_linker(movie.project.linker_weights),
        set(keyframes.filter(shot_cut=True).values_list("time_ms", flat=True)),
        threshold,
        lambda share: attempt.report(begun + share * (1 - begun)),
    )
    with scratch_folder() as folder:
        classes, names = model.spec.classes, movie.project.individuals or ()
        summary = write_prediction(folder, footage, classes, moments, threshold, True, withheld_ms, names)
        sizes = {name: store(prediction, folder / name, partial(attempt.report, 1)) for name in CONTENT_TYPES}
    with attempt.writing():
        waiting.update(finished=timezone.now(), summary=asdict(summary), sizes=sizes, withheld_ms=withheld_ms)
