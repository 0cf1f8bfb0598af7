"""Puts the pushed models before the assistant's checks."""

from collections.abc import Collection
from functools import partial

from assistant.outside_models import OutsideModel
from assistant.scoring import Seen
from projects.models import Project
from training.models import Prediction
from training.pushed.table import Group, opinion


def outside_models(project: Project) -> list[OutsideModel]:
    groups = tuple(
        Group(frozenset(label.number for label in group.labels.all()), group.required, group.limit)
        for group in project.groups.prefetch_related("labels")
    )

    def seen(by_movie: dict[int, Prediction], movie: int, times_ms: Collection[int]) -> list[Seen]:
        own = by_movie[movie]
        return opinion(own, own.finished, own.threshold, tuple(sorted(times_ms)), groups)

    models = []
    for push in project.pushes.exclude(finished=None).order_by("name").prefetch_related("predictions"):
        by_movie = {prediction.movie_id: prediction for prediction in push.predictions.all()}
        pushed = {movie: prediction.created for movie, prediction in by_movie.items()}
        models.append(OutsideModel(push.name, pushed, partial(seen, by_movie)))
    return models
