"""Researchers may read and download. Only admins change anything."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.decorators import api_view
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import BadInput
from pipeline.api.requests import read
from projects.access import Right, project_for
from projects.models import Project
from releases.freeze import release_named
from training import serializers
from training.actions.checks import examine
from training.actions.recipes import RECIPES
from training.models import Prediction, Run
from training.prediction.many_movies import start_predictions
from training.prediction.names import CONTENT_TYPES
from training.prediction.stored import serve
from training.prediction.tasks import start_prediction
from training.runs.lifecycle import in_use
from training.runs.states import predictions_of, runs_of
from training.suggestions import stop_suggesting, suggest_with
from training.tasks import cancel_run, delete_run, resume_run, start_run, weights_download


def _project(request: Request, slug: str) -> Project:
    return project_for(request.user, slug, Right.RESEARCH if request.method in SAFE_METHODS else Right.MANAGE)


def _run(request: Request, slug: str, run_id: int) -> Run:
    return get_object_or_404(runs_of(_project(request, slug)), pk=run_id)


def _prediction(request: Request, slug: str, prediction_id: int) -> Prediction:
    return get_object_or_404(predictions_of(_project(request, slug)), pk=prediction_id)


def _detail(request: Request, slug: str, run_id: int, status: int = 200) -> Response:
    return Response(serializers.RunDetail(_run(request, slug, run_id)).data, status=status)


def _planned(project: Project, asked: dict[str, Any]) -> Run:
    release = release_named(project, asked.pop("release"))
    return Run(project=project, kind=Run.Kind.ACTIONS, release=release, **asked)


@extend_schema(responses=serializers.RecipeList)
@api_view(["GET"])
def recipes(request: Request, slug: str) -> Response:
    """The recipes for action models, the default first, each with its settings."""
    _project(request, slug)
    return Response(serializers.RecipeList({"recipes": list(RECIPES.values())}).data)


@extend_schema(request=serializers.PlannedRun, responses=serializers.FindingsSerializer)
@api_view(["POST"])
def check(request: Request, slug: str) -> Response:
    """Says what is wrong with a run and how long it would take, and starts nothing."""
    run = _planned(_project(request, slug), read(serializers.PlannedRun, request.data))
    return Response(serializers.FindingsSerializer(examine(run)).data)


class Runs(generics.ListAPIView):
    """The runs of the project's action models, newest first."""

    serializer_class = serializers.RunSerializer
    queryset = Run.objects.none()  # tells the schema the model

    def get_queryset(self) -> QuerySet:
        return runs_of(_project(self.request, self.kwargs["slug"])).defer("log", "curves")

    @extend_schema(request=serializers.NewRun, responses={202: serializers.RunDetail})
    def post(self, request: Request, slug: str) -> Response:
        """Has a worker train a recipe on a release. Ask for the run until it has finished or failed."""
        project, asked = _project(request, slug), read(serializers.NewRun, request.data)
        anyway = asked.pop("anyway")
        run = _planned(project, asked)
        start_run(run, anyway)
        return _detail(request, slug, run.pk, 202)


class OneRun(APIView):
    @extend_schema(responses=serializers.RunDetail)
    def get(self, request: Request, slug: str, run_id: int) -> Response:
        """One run, with its curves and log. `score` and `true_box_score` are ids under scores."""
        return _detail(request, slug, run_id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, run_id: int) -> Response:
        """Deletes a run with its weights and predictions. Its scores stay."""
        delete_run(_run(request, slug, run_id))
        return Response(status=204)


@extend_schema(request=None, responses=serializers.RunDetail)
@api_view(["POST"])
def cancel(request: Request, slug: str, run_id: int) -> Response:
    """Stops a run, which keeps its last checkpoint."""
    cancel_run(_run(request, slug, run_id))
    return _detail(request, slug, run_id)


@extend_schema(request=None, responses=serializers.RunDetail)
@api_view(["POST"])
def resume(request: Request, slug: str, run_id: int) -> Response:
    """Queues a cancelled or failed run, to carry on from its last checkpoint."""
    resume_run(_run(request, slug, run_id))
    return _detail(request, slug, run_id)


class Weights(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, run_id: int) -> HttpResponseBase:
        """A finished run's model, as safetensors."""
        return weights_download(_run(request, slug, run_id))


class Suggestions(APIView):
    @extend_schema(request=serializers.Suggesting, responses=serializers.RunDetail)
    def put(self, request: Request, slug: str, run_id: int) -> Response:
        """Makes this the model that suggests labels to verifiers, on training movies."""
        run = _run(request, slug, run_id)
        suggest_with(run, **read(serializers.Suggesting, request.data))
        run.project.refresh_from_db()
        return Response(serializers.RunDetail(run).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, run_id: int) -> Response:
        """Stops its suggestions. Candidates that it already added stay."""
        if in_use(run := _run(request, slug, run_id)):
            stop_suggesting(run.project)
        return Response(status=204)


class Predictions(generics.ListAPIView):
    """What a run's model made of the project's movies, newest first."""

    serializer_class = serializers.PredictionSerializer
    queryset = Prediction.objects.none()

    def get_queryset(self) -> QuerySet:
        run = _run(self.request, **self.kwargs)
        return predictions_of(run.project).filter(run=run)

    @extend_schema(request=serializers.NewPrediction, responses={202: serializers.PredictionSerializer})
    def post(self, request: Request, slug: str, run_id: int) -> Response:
        """Has a worker predict on a movie, in place of this run's earlier prediction on it."""
        run, asked = _run(request, slug, run_id), read(serializers.NewPrediction, request.data)
        movie = run.project.movies.filter(pk=asked["movie"]).first()
        if movie is None:
            raise BadInput(f"The project has no movie with the id {asked['movie']}.")
        started = start_prediction(run, movie, asked["threshold"])
        return Response(self.serializer_class(_prediction(request, slug, started.pk)).data, status=202)


@extend_schema(request=serializers.NewPredictions, responses={202: serializers.StartedPredictions})
@api_view(["POST"])
def predict_many(request: Request, slug: str, run_id: int) -> Response:
    """Has a worker predict on each of these movies that lacks this run's prediction at this threshold."""
    run, asked = _run(request, slug, run_id), read(serializers.NewPredictions, request.data)
    movies = run.project.movies.all()
    if "movies" in asked:
        movies = movies.filter(pk__in=asked["movies"])
        if unknown := set(asked["movies"]).difference(movies.values_list("pk", flat=True)):
            raise BadInput(f"The project has no movie with the id {min(unknown)}.")
    if "split" in asked:
        movies = movies.filter(split=asked["split"])
    started = start_predictions(run, movies, asked["threshold"])
    return Response(serializers.StartedPredictions(started).data, status=202)


class OnePrediction(APIView):
    @extend_schema(responses=serializers.PredictionSerializer)
    def get(self, request: Request, slug: str, prediction_id: int) -> Response:
        """One prediction. Once it has finished, `sizes` names its files."""
        return Response(serializers.PredictionSerializer(_prediction(request, slug, prediction_id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, prediction_id: int) -> Response:
        """Stops a prediction, and deletes its files."""
        _prediction(request, slug, prediction_id).delete()
        return Response(status=204)


class PredictionFile(APIView):
    @extend_schema(
        operation_id="predictions_download",
        parameters=[OpenApiParameter("file_name", str, "path", enum=list(CONTENT_TYPES))],
        responses={(200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in CONTENT_TYPES.values()},
    )
    def get(self, request: Request, slug: str, prediction_id: int, file_name: str) -> HttpResponseBase:
        """One of its files. A byte range is answered with at most 1 MiB."""
        prediction = _prediction(request, slug, prediction_id)
        return serve(prediction, file_name, request.user, request.headers.get("Range", ""))
