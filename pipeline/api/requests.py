"""The shape of what the workspace sends. What the values may be is in annotation/answers/validation.py."""

import math
from typing import Any

from rest_framework import serializers

from annotation.protocols import LONGEST_RUN
from consensus.ballots import Flag
from core.boxes import MOST_BOXES
from movies.plans import MAX_DURATION_MS
from projects.vocabulary import MOST_LABELS

LARGEST_ID = 2**63 - 1
SMALLEST_SIDE = 0.002  # exports print three decimals


def ids(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LARGEST_ID, **options)


class ShortList(serializers.ListField):
    """Checks its length before its items, of which one request can hold a million."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > (self.max_length or 0):
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class Tasks(serializers.Serializer):
    tasks = ShortList(child=serializers.UUIDField(), max_length=500)


class Ticketed(serializers.Serializer):
    ticket = serializers.CharField(max_length=100_000)


class Tickets(serializers.Serializer):
    tickets = ShortList(child=serializers.CharField(max_length=100_000), max_length=20)


class HeldTask(Ticketed):
    corrects = serializers.UUIDField(
        allow_null=True, default=None, help_text="What you are about to correct."
    )
    rounds = ShortList(
        child=ids(), max_length=LONGEST_RUN, allow_null=True, default=None, help_text="Asks about only these."
    )


class TaskRequest(serializers.Serializer):
    holding = ShortList(
        child=serializers.UUIDField(),
        max_length=500,
        default=list,
        help_text="The tasks to keep. The caller's others in the project go back to the queue.",
    )
    review = serializers.BooleanField(default=False, help_text="Gives a reviewer what votes did not settle.")
    box = ids(
        allow_null=True, default=None, help_text="Gives a reviewer this person from here on, settled or not."
    )
    movie = ids(allow_null=True, default=None, help_text="Gives only this movie's tasks.")
    skipped = serializers.BooleanField(
        default=True, help_text="Gives skipped work when nothing else is left."
    )


class DrawnBox(serializers.Serializer):
    id = ids(allow_null=True, default=None)
    box = ShortList(child=serializers.FloatField(), min_length=4, max_length=4)

    def validate_box(self, box: list[float]) -> list[float]:
        x1, y1, x2, y2 = box
        if not all(0 <= value <= 1 for value in box):
            raise serializers.ValidationError("Corners run from 0 to 1.")
        if min(x2 - x1, y2 - y1) < SMALLEST_SIDE:
            raise serializers.ValidationError("The box has no width or no height.")
        return box


class Following(DrawnBox):
    id = None  # type: ignore[assignment]
    movie = ids()
    time = serializers.IntegerField(
        min_value=0, max_value=MAX_DURATION_MS, help_text="Of the box's keyframe."
    )
    keyframes = serializers.IntegerField(min_value=1, max_value=LONGEST_RUN, default=LONGEST_RUN)


class Link(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        return {"from": ids(), "to": ids()}  # "from" cannot be an attribute


class Answer(serializers.Serializer):
    round = ids()
    flag = serializers.ChoiceField(
        [flag.value for flag in Flag], required=False, allow_blank=True, allow_null=True
    )
    unflag = serializers.BooleanField(required=False, help_text="Takes back a content flag, with no answer.")
    yes = ShortList(child=ids(), max_length=MOST_LABELS, required=False)
    no = ShortList(child=ids(), max_length=MOST_LABELS, required=False)
    other = serializers.BooleanField(required=False)
    note = serializers.CharField(max_length=500, required=False, allow_blank=True)
    gold = serializers.BooleanField(
        required=False, help_text="For review: true makes it a gold question, and false withdraws one."
    )
    boxes = ShortList(child=DrawnBox(), max_length=MOST_BOXES, required=False)
    links = ShortList(child=Link(), max_length=MOST_BOXES, required=False)


class Submission(Ticketed):
    key = serializers.UUIDField()
    seconds = serializers.FloatField(min_value=0, default=0)
    corrects = serializers.UUIDField(allow_null=True, default=None)
    answers = ShortList(child=Answer(), min_length=1, max_length=LONGEST_RUN)

    def validate_seconds(self, seconds: float) -> float:
        if not math.isfinite(seconds):
            raise serializers.ValidationError("It must be a number.")
        return seconds


def read(shape: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
