from collections import defaultdict
from typing import Any

from django.db import models

from detection.models import Box
from projects.models import Label


class Truth(models.Model):
    """One ground-truth label. It can always be rebuilt from answers and imports."""

    box = models.ForeignKey(Box, models.CASCADE, related_name="truth", db_index=False)
    label = models.ForeignKey(Label, models.RESTRICT, related_name="truth")
    source = models.CharField(max_length=10, help_text="The preset that made it, or review or import.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["box", "label"], name="one_truth_per_label")]


def labels_by_box(**filters: Any) -> dict[int | None, list[int]]:
    """The label numbers in the ground truth that matches, in order. Any other box has an empty list."""
    labels: dict[int | None, list[int]] = defaultdict(list)
    for box, number in sorted(Truth.objects.filter(**filters).values_list("box", "label__number")):
        labels[box].append(number)
    return labels
