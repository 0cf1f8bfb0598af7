"""Which keyframes an export leaves out, and why."""

from collections import Counter
from typing import Any

from django.db import models
from django.db.models import Case, Count, Value, When

from annotation.keyframe_stages import BEFORE_LABELS, EXPORTED, PREPARING
from movies.models import Keyframe, Split
from projects.models import Project
from quality.measures import ALL
from quality.summaries import progress_so_far


class Reason(models.TextChoices):
    EXCLUDED = "excluded", "excluded by an admin or an import"
    FLAGGED = "flagged", "flagged for their content"
    ASSISTANT = "assistant", "left to the assistant"
    BOXES = "boxes", "with boxes still to check"
    LINKS = "links", "with links still to verify"
    LABELS = "labels", "with labels that are not settled"


REASON_AT = {stage: Reason("boxes" if stage == PREPARING else stage).value for stage in BEFORE_LABELS}
# Null for a keyframe that is exported.
REASON = Case(
    When(EXPORTED, then=None),
    *(When(BEFORE_LABELS[stage], then=Value(reason)) for stage, reason in REASON_AT.items()),
    default=Value(Reason.LABELS.value),
)


def keyframe_counts(project: Project) -> list[dict[str, Any]]:
    """For each split with movies, how many keyframes an export would take now, and leave out by reason."""
    movies = dict(project.movies.values_list("split").annotate(Count("pk")))
    counts: dict[str, Counter[Any]] = {split: Counter() for split in Split.values if split in movies}
    summarised, behind = progress_so_far(project)
    for split, progress in summarised.items():
        reasons, exported = counts.get(split, Counter()), int(progress[ALL]["exported"])
        for stage, number in progress["keyframes"].items():
            reasons[REASON_AT.get(stage, Reason.LABELS.value)] += int(number)
        reasons.update({None: exported, Reason.LABELS.value: -exported})
    keyframes = Keyframe.objects.filter(movie__in=behind).annotate(left_out=REASON)
    for split, reason, count in keyframes.values_list("movie__split", "left_out").annotate(Count("pk")):
        counts.get(split, Counter())[reason] += count
    if project.whole_scene:  # its keyframes pass through that stage while they are being cut
        for reasons in counts.values():
            reasons[Reason.LABELS.value] += reasons.pop(Reason.BOXES.value, 0)
    return [
        {
            "split": split,
            "movies": movies[split],
            "keyframes": reasons.pop(None, 0),
            "left_out": dict(+reasons),
        }
        for split, reasons in counts.items()
    ]
