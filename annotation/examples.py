"""Choosing the clips that show annotators what a label means."""

from django.db.models import QuerySet

from annotation.models import Example
from core.errors import BadInput
from detection.models import Box
from movies.models import Keyframe
from projects.models import Label

# Every annotator's browser is told of them all.
MOST_EXAMPLES = 6


def possible_examples(label: Label) -> QuerySet[Box]:
    viewable = Box.objects.filter(keyframe__has_still=True, keyframe__status=Keyframe.Status.OPEN)
    return viewable.filter(truth__label=label).select_related("movie", "keyframe")


def add_example(label: Label, box_id: int) -> None:
    if not possible_examples(label).filter(pk=box_id).exists():
        raise BadInput(f"Box {box_id} does not have the label “{label}”, or its footage cannot be shown.")
    if label.examples.exclude(box=box_id).count() >= MOST_EXAMPLES:
        raise BadInput(f"“{label}” has {MOST_EXAMPLES} examples already. Remove one first.")
    Example.objects.get_or_create(label=label, box_id=box_id)
