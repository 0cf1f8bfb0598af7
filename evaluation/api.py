from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evaluation.models import Score
from evaluation.stored_statistics import statistics_of
from evaluation.uploads import BUNDLES, LIMITS, delete_score, scores_with_state, start_scoring
from movies.models import Split
from pipeline.api.requests import read
from projects.access import Right, project_for
from releases.freeze import version_named
from releases.serializers import PartQuery, VersionQuery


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


class Scores(generics.ListAPIView):
    """The project's scores, newest first."""

    serializer_class = ScoreSerializer
    parser_classes = [MultiPartParser]
    queryset = Score.objects.none()  # tells the schema the model

    def get_queryset(self) -> QuerySet:
        project = project_for(self.request.user, self.kwargs["slug"], Right.RESEARCH)
        return scores_with_state(project).defer("measures", "curves")

    @extend_schema(request=NewScore, responses={202: ScoreSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Has a worker score a detections file. Ask for the score until its state is scored or failed."""
        project = project_for(request.user, slug, Right.RESEARCH)
        asked = read(NewScore, request.data)
        release = version_named(project, asked.pop("release", None))
        score = start_scoring(project, release=release, **asked)
        return Response(self.serializer_class(self.get_queryset().get(pk=score.pk)).data, status=202)


class OneScore(APIView):
    @extend_schema(responses=ScoreDetail)
    def get(self, request: Request, slug: str, score_id: int) -> Response:
        """One score, with every measure and each class's precision-recall curve."""
        scores = scores_with_state(project_for(request.user, slug, Right.RESEARCH))
        return Response(ScoreDetail(get_object_or_404(scores, pk=score_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, score_id: int) -> Response:
        """Deletes a score, unless it is a training run's. What was sent back from it stays in the queue."""
        delete_score(get_object_or_404(project_for(request.user, slug, Right.RESEARCH).scores, pk=score_id))
        return Response(status=204)


@extend_schema(parameters=[PartQuery], responses=StatisticsSerializer)
@api_view(["GET"])
def statistics(request: Request, slug: str) -> Response:
    """The statistics of a release or the project. A worker computes large ones: ask until they are there."""
    project, asked = project_for(request.user, slug, Right.RESEARCH), read(PartQuery, request.query_params)
    found, job = statistics_of(project, version_named(project, asked.get("release")), asked.get("split", ""))
    progress = {"state": job.state, "error": job.error} if job else {"state": "done", "error": ""}
    reply: Any = {"computed": found.computed, "figures": found.figures, **progress}
    return Response(StatisticsSerializer(reply).data)
