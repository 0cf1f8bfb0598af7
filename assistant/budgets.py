"""Corrected budgets for the movies that the model has labelled."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Sum

from annotation.keyframe_stages import OPEN
from assistant.agreement import Estimate
from assistant.checks import checks_of
from assistant.correction import Part, corrected, drift
from assistant.models import Acceptance, Batch, Fit, ModelLabels
from consensus.models import Truth
from movies.models import Split
from projects.models import Project


class Budgets:
    """Reads the checks once, and then gives the corrected seconds of any set of the project's movies."""

    def __init__(self, acceptance: Acceptance) -> None:
        project = acceptance.project
        self.labels: list[int] = acceptance.labels
        self._batches = {
            batch: checks_of(batch) for batch in acceptance.batches.select_related("fit").defer("fit__movies")
        }
        stored = ModelLabels.objects.filter(batch__acceptance=acceptance, movie__split=Split.TRAIN)
        self._stored = list(stored.defer("boxes"))
        self._by_people = _people_seconds(project)

    def seconds(self, movies: Collection[int] | None = None) -> dict[int, Estimate | None]:
        """By label number, for everyone in these movies or in all. None where too few checks fell in them.

        It starts from the totals at the time when the model labelled them. The checks' error stands for all
        its mistakes, and so already for those that people have corrected since.
        """
        wanted = None if movies is None else set(movies)
        stored = [row for row in self._stored if wanted is None or row.movie_id in wanted]
        assisted = {row.movie_id for row in stored}
        only_people: dict[int, float] = defaultdict(float)
        for (movie, label), seconds in self._by_people.items():
            if movie not in assisted and (wanted is None or movie in wanted):
                only_people[label] += seconds
        batches = [(batch, [row for row in stored if row.batch_id == batch.pk]) for batch in self._batches]
        return {
            label: corrected(
                [
                    Part(only_people[label], only_people[label], 0, 0, []),
                    *(self._part(batch, rows, label) for batch, rows in batches if rows),
                ],
                label,
            )
            for label in self.labels
        }

    def _part(self, batch: Batch, rows: Sequence[ModelLabels], label: int) -> Part:
        movies, left = {row.movie_id for row in rows}, sum(row.left for row in rows)
        checks = [check for check in self._batches[batch] if check.movie in movies]
        scores, now = [check.score for check in checks], _shares(batch.fit, label)
        shift = drift(scores, label, [_shares(check.fit, label) for check in checks], now)
        return Part(
            total=sum(row.seconds.get(str(label), 0) for row in rows),
            by_people=sum(self._by_people.get((movie, label), 0) for movie in movies),
            left=left,
            room=sum(row.room for row in rows),
            scores=scores,
            drift=shift * left / now[1],
        )


def _shares(fit: Fit, label: int) -> tuple[float, float]:
    footage = fit.answered + fit.left
    return fit.seconds.get(str(label), 0) / footage, fit.left / footage


def _people_seconds(project: Project) -> dict[tuple[int, int], float]:
    """By movie and label number."""
    truth = Truth.objects.filter(box__movie__project=project, box__removed="", box__keyframe__status=OPEN)
    totals = truth.values_list("box__movie", "label__number").annotate(ms=Sum("box__movie__interval_ms"))
    return {(movie, label): ms / 1000 for movie, label, ms in totals}
