"""Which keyframes an export leaves out, and why."""

from collections import Counter
from typing import Any

from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, QuerySet, Value, When

from annotation.rounds import settled
from consensus.ballots import Stage
from movies.models import Keyframe, Split
from projects.models import Project
from quality.measures import ALL
from quality.movie_counts import ACTION_STAGES, PREPARING
from quality.summaries import progress_so_far


class Reason(models.TextChoices):
    EXCLUDED = "excluded", "excluded by an admin or an import"
    FLAGGED = "flagged", "flagged for their content"
    BOXES = "boxes", "with boxes still to check"
    LINKS = "links", "with links still to verify"
    LABELS = "labels", "with a person whose labels are not settled"


# For the stages in a movie's summary that are not reasons by the same name.
REASON_AT: dict[str, Reason | None] = {
    Stage.SETTLED: None,
    PREPARING: Reason.BOXES,
    **dict.fromkeys(ACTION_STAGES, Reason.LABELS),
}


def with_reasons(keyframes: QuerySet[Keyframe]) -> QuerySet:
    """Adds `left_out`, which is null for a keyframe that is exported."""
    reason = Case(
        When(Exists(settled(Keyframe.objects.filter(pk=OuterRef("pk")))), then=None),
        When(status=Keyframe.Status.EXCLUDED, then=Value(Reason.EXCLUDED.value)),
        When(status=Keyframe.Status.FLAGGED, then=Value(Reason.FLAGGED.value)),
        When(checked=False, then=Value(Reason.BOXES.value)),
        When(ready=False, then=Value(Reason.LINKS.value)),
        default=Value(Reason.LABELS.value),
        output_field=models.CharField(),
    )
    return keyframes.annotate(left_out=reason)


def keyframe_counts(project: Project) -> list[dict[str, Any]]:
    """For each split with movies, how many keyframes an export would take now, and leave out by reason."""
    movies = dict(project.movies.values_list("split").annotate(Count("pk")))
    counts: dict[str, Counter[Any]] = {split: Counter() for split in Split.values if split in movies}
    summarised, behind = progress_so_far(project)
    for split, progress in summarised.items():
        for stage, number in progress["keyframes"].items():
            counts.get(split, Counter())[REASON_AT.get(stage, stage)] += int(number)
        # These are back in the queue only for a label that is going round.
        if standing := int(progress[ALL]["exported"] - progress["keyframes"][Stage.SETTLED]):
            counts.get(split, Counter()).update({None: standing, Reason.LABELS: -standing})
    keyframes = with_reasons(Keyframe.objects.filter(movie__in=behind))
    for split, reason, count in keyframes.values_list("movie__split", "left_out").annotate(Count("pk")):
        counts.get(split, Counter())[reason] += count
    return [
        {
            "split": split,
            "movies": movies[split],
            "keyframes": reasons.pop(None, 0),
            "left_out": dict(+reasons),
        }
        for split, reasons in counts.items()
    ]
