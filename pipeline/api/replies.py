"""The shape of what the queue sends back, for the OpenAPI schema."""

from typing import Any

from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    UUIDField,
)

from annotation.protocols import LONGEST_RUN
from detection.box_doubts import Kind
from pipeline.api.requests import Link


def corners(**options: Any) -> ListField:
    return ListField(child=FloatField(), **{"help_text": "x1, y1, x2, y2, from 0 to 1.", **options})


def labels(**options: Any) -> ListField:
    return ListField(child=IntegerField(), **options)


class ExampleClip(Serializer):
    id = IntegerField(help_text="Its box's.")
    clip = CharField()
    clip_start = IntegerField()
    still = CharField()
    time = IntegerField()
    box = corners()


class VocabularyLabel(Serializer):
    id = IntegerField(help_text="Its action id in answers and exports.")
    name = CharField()
    colour = CharField(help_text="As in #rrggbb.")
    shortcut = CharField(help_text="A digit, one of qwertyasdfg, or empty. It never changes by itself.")
    definition = CharField()
    retired = BooleanField()
    examples = ExampleClip(many=True)


class VocabularyGroup(Serializer):
    name = CharField()
    required = BooleanField()  # type: ignore[assignment]
    limit = IntegerField(help_text="The most labels from it for one person.")
    labels = VocabularyLabel(many=True)


class Vocabulary(Serializer):
    guide = CharField(help_text="The project's, as plain text.")
    groups = VocabularyGroup(many=True)


class Outline(Serializer):
    id = IntegerField()
    box = corners()
    disputed = BooleanField(required=False, help_text="Someone flagged it as a bad box.")
    filled = BooleanField(required=False, help_text="The model filled it in from the keyframes around it.")


class Doubt(Serializer):
    kind = ChoiceField([kind.value for kind in Kind])
    stop = BooleanField(help_text="It is worth a look at full size.")
    guess = corners(allow_null=True, help_text="Where a box may be missing.")


class EarlierKeyframe(Serializer):
    time = IntegerField()
    still = CharField()
    boxes = Outline(many=True)


class ScoredLink(Link):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"score": FloatField(help_text="From 0 to 1.")}


class Carried(Serializer):
    yes = labels()
    no = labels()


class Vote(Carried):
    name = CharField()
    stage = CharField()
    flag = CharField()
    note = CharField()
    other = BooleanField(required=False)
    gold = BooleanField(required=False)


class Item(Serializer):
    round = IntegerField(help_text="Names it in an answer.")
    time = IntegerField()
    still = CharField()
    box = corners(required=False)
    boxes = Outline(many=True, required=False, help_text="For boxes and links.")
    unproposed = BooleanField(required=False, help_text="No proposer knows the subject, so none has looked.")
    doubts = Doubt(many=True, required=False, help_text="For boxes.")
    before = EarlierKeyframe(required=False, help_text="For links.")
    links = ScoredLink(many=True, required=False, help_text="The linker's matches.")
    candidates = labels(required=False, help_text="For verify and review.")
    reason = CharField(required=False, help_text="Why it needs a reviewer, or its boxes a recheck.")
    truth = labels(required=False, help_text="For review. Of a removed box, the labels that it had.")
    removed = BooleanField(required=False, help_text="For review: it was voted out, and “yes” restores it.")
    gold = BooleanField(required=False, help_text="For review: it is a gold question.")
    votes = Vote(many=True, required=False, help_text="For review.")


class TaskMovie(Serializer):
    id = IntegerField()
    name = CharField()
    width = IntegerField()
    height = IntegerField()
    fps = FloatField()


class Clip(Serializer):
    url = CharField()
    start = IntegerField(help_text="The movie's time at the clip's time 0.")
    end = IntegerField()


class TrackPoint(Serializer):
    time = IntegerField()
    box = corners()


class PracticePlace(Serializer):
    attempt = IntegerField()
    number = IntegerField()
    length = IntegerField()
    needed = IntegerField(help_text="How many must be right.")


class Task(Serializer):
    practice = PracticePlace(required=False, help_text="Only on a practice question.")
    id = UUIDField()
    ticket = CharField(help_text="Send it back with the answers.")
    stage = ChoiceField(["boxes", "links", "propose", "verify", "review"])
    movie = TaskMovie()
    interval = IntegerField()
    segment = IntegerField()
    clip = Clip(help_text="Covers every item's segment, but stops short of a flagged keyframe.")
    person = IntegerField(allow_null=True)
    individual = CharField(
        allow_null=True, help_text="Whom it is about, if a whole-scene project names them."
    )
    carry_over = BooleanField(help_text="An answer may be filled in from the keyframe before.")
    carried = Carried(allow_null=True, help_text="The caller's own answer just before the first item.")
    may_add = BooleanField(help_text="A verifier may add labels.")
    sheets = BooleanField(help_text="Boxes may be accepted several keyframes at a time.")
    vocabulary_size = IntegerField(help_text="Read the vocabulary again if you know fewer labels.")
    track = TrackPoint(many=True, help_text="The person's boxes over the clip.")
    items = Item(many=True, help_text=f"Up to {LONGEST_RUN} consecutive keyframes.")


class NextTask(Serializer):
    task = Task(allow_null=True)
    reason = CharField(required=False, help_text="Why there is no task.")
    soon = BooleanField(required=False, help_text="Workers are preparing more.")
    skipped = BooleanField(required=False, help_text="Work that the caller skipped is left.")


class Dropped(Serializer):
    round = IntegerField()
    reason = CharField()


class Refreshed(Serializer):
    rounds = ListField(child=IntegerField(), help_text="Those on which an answer would still count.")
    dropped = Dropped(many=True, help_text="Those that are no longer asked of the caller.")
    tasks = Task(
        many=True,
        allow_null=True,
        help_text="Null if it is up to date. Otherwise one for each unbroken stretch that is left, "
        "with the same id and leases, and a ticket of its own.",
    )


class Unchanged(Serializer):
    unchanged = ListField(
        child=BooleanField(), help_text="For each ticket. False means that it needs a check."
    )


class Feedback(Serializer):
    right = BooleanField()
    labels = labels(help_text="The right answer.")
    answered = IntegerField(help_text="In this attempt.")
    score = IntegerField(help_text="How many of those were right.")
    length = IntegerField()
    needed = IntegerField()
    outcome = CharField(help_text="passed or failed, once the attempt is over.")


class Followed(Serializer):
    track = TrackPoint(many=True, help_text="On consecutive keyframes, for as long as they were in sight.")


class Receipt(Serializer):
    practice = Feedback(required=False, help_text="Only for a practice question.")
    counted = IntegerField()
    uncounted = IntegerField()
    message = CharField(help_text="Why some answers were kept but not counted.")
    outdated = ListField(child=IntegerField(), required=False, help_text="Rounds to look at again.")
