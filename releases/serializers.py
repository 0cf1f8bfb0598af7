from rest_framework import serializers

from movies.models import Split
from releases.models import Release


class VersionQuery(serializers.Serializer):
    release = serializers.CharField(required=False, help_text="Without it, the project as it stands.")


class PartQuery(VersionQuery):
    split = serializers.ChoiceField(Split.values, required=False, help_text="Without it, every split.")
    model_labels = serializers.BooleanField(
        default=False, help_text="Adds the assistant's labels to the training split of an AVA-style format."
    )


class ExportQuery(PartQuery):
    frames = serializers.BooleanField(default=False, help_text="With a bundle. Ask for an estimate first.")


class SplitKeyframes(serializers.Serializer):
    split = serializers.CharField()
    movies = serializers.IntegerField()
    keyframes = serializers.IntegerField(help_text="Settled, and so exported.")
    left_out = serializers.DictField(
        child=serializers.IntegerField(), help_text="By reason: excluded, flagged, boxes, links or labels."
    )


class LateLabel(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    going_round = serializers.IntegerField(help_text="Keyframes in the queue for it.")
    not_asked = serializers.IntegerField(help_text="The other keyframes not asked.")
    declared_absent = serializers.BooleanField(help_text="An admin has said that it does not occur on those.")
    held_back = serializers.BooleanField(help_text="From AVA files and bundles of all the splits.")


class Exportable(serializers.Serializer):
    splits = SplitKeyframes(many=True)
    late_labels = LateLabel(many=True, help_text="Those that someone was not asked about.")
    recounting = serializers.IntegerField(help_text="Movies whose figures will change with their recount.")


class FrameEstimate(serializers.Serializer):
    frames = serializers.IntegerField()
    bytes = serializers.IntegerField()


class ReleaseSerializer(serializers.ModelSerializer):
    state = serializers.CharField(read_only=True, help_text="freezing, frozen or failed")
    error = serializers.CharField(read_only=True, help_text="Why it failed.")

    class Meta:
        model = Release
        fields = ["name", "notes", "min_examples", "state", "error", "sha256", "frozen"]


class ReleaseDetail(ReleaseSerializer):
    summary = serializers.DictField(
        help_text="presets and splits, each by split; classes, with examples and benchmark; and warnings."
    )

    class Meta(ReleaseSerializer.Meta):
        fields = [*ReleaseSerializer.Meta.fields, "summary"]


class Change(serializers.Serializer):
    before = serializers.IntegerField()
    after = serializers.IntegerField()
    added = serializers.IntegerField()
    removed = serializers.IntegerField()


class ClassChange(Change):
    id = serializers.IntegerField()
    name = serializers.CharField()


class MovieChange(Change):
    name = serializers.CharField()


class Place(serializers.Serializer):
    movie = serializers.CharField()
    person_id = serializers.IntegerField()
    first_ms = serializers.IntegerField()
    last_ms = serializers.IntegerField()
    added = serializers.ListField(child=serializers.CharField(), help_text="The names of classes.")
    removed = serializers.ListField(child=serializers.CharField())


class Comparison(serializers.Serializer):
    keyframes = Change()
    boxes = Change()
    labels = Change()
    moved_boxes = serializers.IntegerField()
    relinked_boxes = serializers.IntegerField(help_text="Those whose person id changed.")
    classes = ClassChange(many=True, help_text="Those whose labels changed.")
    movies = MovieChange(many=True, help_text="Those whose labels changed.")
    places = Place(
        many=True, help_text="On keyframes that both versions have: each stretch of one change to one person."
    )
    changes = serializers.ListField(
        child=serializers.CharField(), help_text="To movies, splits, vocabulary and protocol, in sentences."
    )
