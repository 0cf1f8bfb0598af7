from typing import Any

from rest_framework import serializers

from movies.models import Split
from pipeline.api.requests import ShortList, ids
from training.actions.recipes import DEFAULT_RECIPE, RECIPES
from training.models import Prediction, Run
from training.prediction.names import THRESHOLD
from training.runs.lifecycle import in_use
from training.runs.states import STATES

MOST_SEED = 2**31 - 1


class SettingSerializer(serializers.Serializer):
    default = serializers.JSONField(help_text="A value must be of this one's type.")
    help = serializers.CharField()
    bounds = serializers.ListField(child=serializers.FloatField(), help_text="A number's least and greatest.")
    choices = serializers.ListField(child=serializers.CharField(), help_text="Empty if any text will do.")


class RecipeSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    settings = serializers.DictField(child=SettingSerializer())


class RecipeList(serializers.Serializer):
    recipes = RecipeSerializer(many=True)


class PlannedRun(serializers.Serializer):
    release = serializers.CharField(max_length=50)
    recipe = serializers.CharField(max_length=20, default=DEFAULT_RECIPE, help_text=", ".join(RECIPES))
    settings = serializers.DictField(default=dict, help_text="Those left out take the recipe's defaults.")
    seed = serializers.IntegerField(min_value=0, max_value=MOST_SEED, default=0)


class NewRun(PlannedRun):
    anyway = serializers.BooleanField(default=False, help_text="Start even if it would take over a day.")


class FindingsSerializer(serializers.Serializer):
    errors = serializers.ListField(child=serializers.CharField(), help_text="With any, it cannot start.")  # type: ignore[assignment]
    warnings = serializers.ListField(child=serializers.CharField())
    estimate = serializers.CharField(help_text="How long it would take, in words.")
    seconds = serializers.FloatField()
    too_long = serializers.BooleanField(help_text="If so, it starts only with `anyway`.")


class WithState(serializers.ModelSerializer):
    state = serializers.CharField(help_text=f"One of {', '.join(STATES)}.")
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.CharField(help_text="Why it failed.")


class RunSerializer(WithState):
    release = serializers.CharField()
    map = serializers.FloatField(
        source="scores.score", allow_null=True, help_text="Frame-mAP on the validation split."
    )
    map_all_classes = serializers.FloatField(
        source="score.map_all_classes",
        allow_null=True,
        help_text="The same, not only over benchmark classes.",
    )
    map_true_boxes = serializers.FloatField(
        source="scores.on_true_boxes", allow_null=True, help_text="As `map`, given the true boxes."
    )
    suggesting = serializers.SerializerMethodField(help_text="Whether it suggests labels to annotators.")

    class Meta:
        model = Run
        fields = [
            *("id", "release", "recipe", "settings", "seed", "code_version", "created"),
            *("state", "error", "progress", "stage", "seconds_left"),
            *("map", "map_all_classes", "map_true_boxes", "score", "true_box_score", "suggesting"),
        ]

    def get_suggesting(self, run: Run) -> bool:
        return in_use(run)


class RunDetail(RunSerializer):
    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "curves", "log"]


class Suggesting(serializers.Serializer):
    rare_first = serializers.BooleanField(default=False, help_text="Ask first about likely rare classes.")


class NewPrediction(serializers.Serializer):
    movie = ids(help_text="Its id.")
    threshold = serializers.FloatField(default=THRESHOLD, help_text="The least score of a label in a tube.")


class NewPredictions(serializers.Serializer):
    movies = ShortList(
        child=ids(), max_length=10_000, required=False, help_text="Their ids. Left out, it is all of them."
    )
    split = serializers.ChoiceField(Split.choices, required=False, help_text="Only the movies of this split.")
    threshold = serializers.FloatField(default=THRESHOLD, help_text="The least score of a label in a tube.")


class StartedPredictions(serializers.Serializer):
    started = serializers.ListField(child=ids(), help_text="The ids of the movies that were queued.")
    kept = serializers.ListField(child=ids(), help_text="Those that have it already, or are under way.")
    not_ready = serializers.ListField(child=ids(), help_text="Those with no video yet, or still being cut.")


class PredictionSerializer(WithState):
    sizes: Any = serializers.DictField(child=serializers.IntegerField(), help_text="Each file's, in bytes.")

    class Meta:
        model = Prediction
        fields = [
            "id",
            "run",
            "movie",
            "threshold",
            "state",
            "error",
            "progress",
            "finished",
            "summary",
            "sizes",
        ]
