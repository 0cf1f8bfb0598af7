from rest_framework import serializers

from evaluation.models import Score
from evaluation.uploads import BUNDLES, LIMITS
from movies.models import Split
from releases.serializers import VersionQuery


class NewScore(VersionQuery):
    file = serializers.FileField(help_text=f"Detections in AVA's CSV form, up to {LIMITS}.")
    split = serializers.ChoiceField(Split.values, default=Split.VAL.value)
    name = serializers.CharField(max_length=200, default="", help_text="Without it, the file's.")
    bundle = serializers.ChoiceField(
        list(BUNDLES), default="", help_text="If the file has the ids and timestamps of the release's bundle."
    )


class ScoreSerializer(serializers.ModelSerializer):
    release = serializers.CharField(allow_null=True, help_text="Null for the project as it stood.")
    state = serializers.CharField(help_text="scoring, scored or failed")
    error = serializers.CharField(help_text="Why it failed.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was ignored, and why.")

    class Meta:
        model = Score
        fields = ["id", "name", "release", "split", "state", "error", "scored", "mismatch", "notes"]
        fields += ["map", "map_all_classes"]


class ScoreDetail(ScoreSerializer):
    measures = serializers.DictField(help_text="As `tercet evaluate --video --actors --intervals --json`.")
    curves = serializers.DictField(help_text="By class id, the precision at a recall of 0, 0.01, … 1.")

    class Meta(ScoreSerializer.Meta):
        fields = [*ScoreSerializer.Meta.fields, "measures", "curves"]


class StatisticsSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="Of the latest computation: done, queued, running or failed.")
    error = serializers.CharField(help_text="Why it failed.")
    computed = serializers.DateTimeField(allow_null=True)
    figures = serializers.DictField(allow_null=True, help_text="As `tercet stats --json`.")
