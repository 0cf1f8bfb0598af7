"""The shape of an edit. What its values may be depends on the movie, and is checked as it is carried out."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema_field
from rest_framework import serializers

from core.names import name_key
from pipeline.api.requests import LARGEST_ID, DrawnBox, ShortList, ids
from projects.individuals import LONGEST_NAME
from projects.vocabulary import MOST_LABELS
from timeline.edits.editor import MOST_KEYFRAMES

LATEST_MS = 2**31 - 1
# Of other kinds than labels, each of which costs several queries.
MOST_CHANGES = 100


def person_id(highest: int = LARGEST_ID, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=-LARGEST_ID, max_value=highest, **options)


def time_ms(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LATEST_MS, **options)


def corners(help_text: str) -> ShortList:
    options: dict[str, Any] = {"min_length": 4, "max_length": 4, "allow_null": True, "default": None}
    return ShortList(child=serializers.FloatField(), help_text=help_text, **options)


class AnyChange(serializers.Serializer):
    person = person_id(help_text="A negative id of your choice is a new individual, in later edits too.")


class RangeChange(serializers.Serializer):
    first = time_ms(help_text="The time of its first keyframe, in milliseconds.")
    last = time_ms(required=False, help_text="The time of its last keyframe, if that is another.")

    def validate(self, change: dict[str, Any]) -> dict[str, Any]:
        if change.setdefault("last", change["first"]) < change["first"]:
            raise serializers.ValidationError("“last” comes before “first”.")
        return change


class LabelChange(AnyChange, RangeChange):
    do = serializers.ChoiceField(["label"])
    add = ShortList(child=ids(), max_length=MOST_LABELS, default=list)
    remove = ShortList(child=ids(), max_length=MOST_LABELS, default=list)
    model_in_view = serializers.BooleanField(default=False, help_text="A model's labels were shown there.")

    def validate(self, change: dict[str, Any]) -> dict[str, Any]:
        if both := set(change["add"]).intersection(change["remove"]):
            raise serializers.ValidationError(f"Label {min(both)} is both added and removed.")
        return super().validate(change)


class RejectChange(AnyChange):
    do = serializers.ChoiceField(["reject"])
    first = time_ms(help_text="The time of its one keyframe.")
    label = ids(  # type: ignore[assignment]
        help_text="They lack this label. It says nothing of any other, and settles nothing."
    )


class BoxChange(AnyChange, RangeChange):
    do = serializers.ChoiceField(["box"])
    was = corners("The box at “first” as you saw it. Without it, boxes are added.")
    box = corners("Without it, boxes are removed.")

    def validate_box(self, box: list[float] | None) -> list[float] | None:
        return box and DrawnBox().validate_box(box)

    def validate(self, change: dict[str, Any]) -> dict[str, Any]:
        if not (change["was"] or change["box"]):
            raise serializers.ValidationError("It needs “box”, “was” or both.")
        return super().validate(change)


class EmptyChange(RangeChange):
    do = serializers.ChoiceField(["empty"], help_text="Where there is no box, nobody is in view.")


class JoinChange(AnyChange):
    do = serializers.ChoiceField(["join"])
    to = person_id()


class SplitChange(AnyChange):
    do = serializers.ChoiceField(["split"])
    first = time_ms(help_text="From this time on, the boxes are someone else's.")
    to = person_id(highest=-1, help_text="A negative id for that new individual.")


class NameChange(AnyChange):
    do = serializers.ChoiceField(["name"])
    name = serializers.CharField(max_length=LONGEST_NAME, allow_blank=True)
    was = serializers.CharField(max_length=LONGEST_NAME, allow_blank=True, default="")
    first = time_ms(default=0, help_text="Should the links change, the name stays with the box nearest this.")

    def validate_name(self, name: str) -> str:
        if name_key(name).isdecimal() or (name and not name_key(name)):
            raise serializers.ValidationError("Individuals without a name go by a number. Add a letter.")
        return " ".join(name.split())


CHANGES = {
    "label": LabelChange,
    "reject": RejectChange,
    "box": BoxChange,
    "empty": EmptyChange,
    "join": JoinChange,
    "split": SplitChange,
    "name": NameChange,
}


@extend_schema_field(PolymorphicProxySerializer("Change", dict(CHANGES), "do"))
class ChangeField(serializers.Field):
    def __init__(self) -> None:
        super().__init__()
        self.shapes = {kind: shape() for kind, shape in CHANGES.items()}

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        shape = self.shapes.get(str(data.get("do"))) if isinstance(data, dict) else None
        if shape is None:
            raise serializers.ValidationError(f"“do” must be one of {', '.join(CHANGES)}.")
        return dict(shape.run_validation(data))


class Edit(serializers.Serializer):
    key = serializers.UUIDField(help_text="A new one for each edit.")
    seen = ids(
        allow_null=True,
        default=None,
        help_text="The timeline's “seen”. With it, an edit that clashes with later ones fails.",
    )
    tab = serializers.UUIDField(
        allow_null=True, default=None, help_text="With it, your own edits from another tab can clash too."
    )
    changes = ShortList(child=ChangeField(), max_length=MOST_KEYFRAMES, default=list)
    undo = serializers.UUIDField(allow_null=True, default=None, help_text="The key of an edit of your own.")

    def validate(self, edit: dict[str, Any]) -> dict[str, Any]:
        changes = edit["changes"]
        if bool(changes) == bool(edit["undo"]):
            raise serializers.ValidationError("An edit has either “changes” or “undo”.")
        if sum(change["do"] != "label" for change in changes) > MOST_CHANGES:
            raise serializers.ValidationError(f"At most {MOST_CHANGES} changes may be to other than labels.")
        return edit


class EditReceipt(serializers.Serializer):
    counted = serializers.BooleanField()
    message = serializers.CharField(help_text="Why it did not count.")
    person = serializers.IntegerField(allow_null=True, help_text="The id of the individual that it made.")


class Match(serializers.Serializer):
    person = serializers.IntegerField()
    time = serializers.IntegerField(help_text="Of their box that is nearest in time.")
    earlier = serializers.BooleanField(help_text="Whether that is before this individual first appears.")
    box = serializers.ListField(child=serializers.FloatField())
    still = serializers.CharField()


class Matches(serializers.Serializer):
    matches = Match(many=True, help_text="Those who are never in view together with them, likeliest first.")
    names = serializers.ListField(child=serializers.CharField(), help_text="From the project's other movies.")
