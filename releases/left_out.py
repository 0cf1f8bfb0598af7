"""Which keyframes an export leaves out, and why."""

from collections import Counter
from typing import Any

from django.db import models
from django.db.models import Case, Count, Value, When

from annotation.keyframe_stages import EXPORTED, PREPARING, STAGES
from consensus.ballots import Stage
from movies.models import Keyframe, Split
from projects.models import Project
from quality.measures import ALL
from quality.summaries import progress_so_far


class Reason(models.TextChoices):
    EXCLUDED = "excluded", "excluded by an admin or an import"
    FLAGGED = "flagged", "flagged for their content"
    BOXES = "boxes", "with boxes still to check"
    LINKS = "links", "with links still to verify"
    LABELS = "labels", "with a person whose labels are not settled"


# For the stages that are not reasons by the same name.
REASON_AT: dict[str, str | None] = {
    Stage.SETTLED: None,
    PREPARING: Reason.BOXES.value,
    **dict.fromkeys([Stage.PROPOSE, Stage.VERIFY, Stage.REVIEW], Reason.LABELS.value),
}
# Null for a keyframe that is exported.
REASON = Case(
    When(EXPORTED, then=None),
    *(When(condition, then=Value(REASON_AT.get(stage, str(stage)))) for stage, condition in STAGES.items()),
    output_field=models.CharField(),
)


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
    keyframes = Keyframe.objects.filter(movie__in=behind).annotate(left_out=REASON)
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
