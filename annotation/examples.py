"""Choosing the clips that show annotators what a label means."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Example, Round
from consensus.ballots import Stage
from core.errors import BadInput
from detection.models import Box
from movies.models import Keyframe
from projects.models import Label

# Every annotator's browser is told of them all.
MOST_EXAMPLES = 6


def is_gold(box: str = "pk") -> Exists:
    """An example of a gold question would give its answer away. `box` names the field that holds the box."""
    return Exists(Round.objects.filter(box=OuterRef(box), kind=Round.Kind.GOLD).exclude(stage=Stage.SETTLED))


def possible_examples(label: Label) -> QuerySet[Box]:
    viewable = Box.objects.filter(keyframe__has_still=True, keyframe__status=Keyframe.Status.OPEN)
    return viewable.filter(~is_gold(), truth__label=label).select_related("movie", "keyframe")


def add_example(label: Label, box_id: int) -> None:
    if Box.objects.filter(is_gold(), pk=box_id, truth__label=label).exists():
        raise BadInput("That keyframe is a gold question, so as an example it would give its answer away.")
    if not possible_examples(label).filter(pk=box_id).exists():
        raise BadInput(f"Box {box_id} does not have the label “{label}”, or its footage cannot be shown.")
    if label.examples.exclude(box=box_id).count() >= MOST_EXAMPLES:
        raise BadInput(f"“{label}” has {MOST_EXAMPLES} examples already. Remove one first.")
    Example.objects.get_or_create(label=label, box_id=box_id)
