"""Counts where labels were never asked, for the project as it stands and with no snapshot."""

from dataclasses import dataclass, field

from annotation.late_labels import never_asked
from annotation.models import Summary
from projects.models import Project
from quality.movie_counts import GOING_ROUND, NOT_ASKED, unasked_counts
from quality.summaries import behind


@dataclass
class LateLabel:
    """A label that someone on a settled keyframe has not been asked about."""

    id: int
    name: str
    declared_absent: bool
    # Keyframes: those that are in the queue for it, and the rest by movie.
    going_round: int = 0
    not_asked_in: dict[int, int] = field(default_factory=dict)

    @property
    def not_asked(self) -> int:
        return sum(self.not_asked_in.values())

    @property
    def held_back(self) -> bool:
        return bool(self.going_round or not self.declared_absent)


def declared_absent(project: Project) -> set[int]:
    return set(project.labels.filter(absence__isnull=False).values_list("number", flat=True))


def unasked_labels(project: Project) -> list[LateLabel]:
    absent, outdated = declared_absent(project), behind(project)
    current = Summary.objects.filter(movie__project=project).exclude(movie__in=outdated)
    tables = dict(current.values_list("movie", "progress")) | unasked_counts(never_asked(project, outdated))
    labels = {
        pk: LateLabel(pk, name, pk in absent) for pk, name in project.labels.values_list("number", "name")
    }
    for movie, table in tables.items():
        for number, keyframes in table.get(GOING_ROUND, {}).items():
            labels[int(number)].going_round += int(keyframes)
        for number, keyframes in table.get(NOT_ASKED, {}).items():
            labels[int(number)].not_asked_in[movie] = int(keyframes)
    return [label for label in labels.values() if label.going_round or label.not_asked]
