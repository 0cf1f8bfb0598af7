"""A reviewer's "not this label" about someone who is otherwise unlabelled.

A decision that the voting rule counted would say no to every other label too, so these are kept uncounted.
"""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from annotation.answers.validation import Body
from annotation.models import Answer
from consensus.ballots import Stage


def rejection(labels: list[int]) -> Body:
    return {"no": labels, "rejection": True}


def standing_rejections() -> QuerySet[Answer]:
    uncounted = Answer.objects.filter(stage=Stage.REVIEW, counted=False, correction=None)
    return uncounted.filter(body__rejection=True)  # last, or SQLite would parse every answer


def rejected_labels(**of_rounds: Any) -> dict[int, set[int]]:
    """By box. The keywords filter the rounds."""
    answers = standing_rejections().filter(**{f"round__{name}": value for name, value in of_rounds.items()})
    rejected = defaultdict(set)
    for box, body in answers.values_list("round__box", "body"):
        rejected[box].update(body["no"])
    return rejected
