from dataclasses import asdict

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.decorators import api_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from pipeline.api.requests import read
from pipeline.recount import refuse_long_recount, unfinished_recounts
from projects.access import Right, project_for
from projects.models import Project
from releases import serializers
from releases.datasheet import datasheet
from releases.exports.catalogue import FORMATS
from releases.exports.downloads import CONTENT_TYPES, attachment, download, estimate_frames
from releases.freeze import version_named
from releases.held_back import unasked_labels
from releases.left_out import keyframe_counts
from releases.models import Release
from releases.tasks import releases_with_state, start_release


def _project(request: Request, slug: str) -> Project:
    return project_for(request.user, slug, Right.RESEARCH)


@extend_schema(operation_id="exports_count", responses=serializers.Exportable)
@api_view(["GET"])
def exports(request: Request, slug: str) -> Response:
    """How many keyframes an export would take from each split now, and what it would leave out."""
    project = _project(request, slug)
    late = serializers.LateLabel(unasked_labels(project), many=True).data
    recounting = unfinished_recounts(project).count()
    return Response({"splits": keyframe_counts(project), "late_labels": late, "recounting": recounting})


@extend_schema(
    operation_id="exports_frames", parameters=[serializers.PartQuery], responses=serializers.FrameEstimate
)
@api_view(["GET"])
def frames(request: Request, slug: str) -> Response:
    """Estimates what frames would add to a bundle."""
    project, asked = _project(request, slug), read(serializers.PartQuery, request.query_params)
    # Of the two bundles, this one takes any vocabulary. They differ by one frame for each video.
    version = version_named(project, asked.get("release"))
    return Response(
        asdict(estimate_frames(project, version, "mmaction2", asked.get("split"), asked["model_labels"]))
    )


class Download(APIView):
    @extend_schema(
        operation_id="exports_download",
        parameters=[
            OpenApiParameter("name", str, "path", enum=list(FORMATS), description="The format."),
            OpenApiParameter(
                "suffix",
                str,
                "path",
                enum=list(CONTENT_TYPES),
                description="csv or parquet for the tables of results. Otherwise csv is one split's.",
            ),
            serializers.ExportQuery,
        ],
        responses={
            (200, CONTENT_TYPES["zip"]): OpenApiTypes.BINARY,
            (200, CONTENT_TYPES["parquet"]): OpenApiTypes.BINARY,
            (200, "text/csv"): OpenApiTypes.STR,
        },
    )
    def get(self, request: Request, slug: str, name: str, suffix: str) -> StreamingHttpResponse:
        """Streams an export. The header Tercet-Contents says what it holds and what was left out."""
        project, asked = _project(request, slug), read(serializers.ExportQuery, request.query_params)
        if name not in FORMATS or suffix not in CONTENT_TYPES:
            raise NotFound(
                f"There is no such export. The formats are {', '.join(FORMATS)}, "
                f"and a file's name ends in one of {', '.join(CONTENT_TYPES)}."
            )
        chosen = project, version_named(project, asked.get("release")), name, asked.get("split")
        return download(*chosen, asked["frames"], suffix, asked["model_labels"], request.user.is_superuser)


class Releases(generics.ListAPIView):
    """The project's releases, newest first."""

    serializer_class = serializers.ReleaseSerializer
    queryset = Release.objects.none()  # tells the schema the model

    def get_queryset(self) -> QuerySet:
        return releases_with_state(_project(self.request, self.kwargs["slug"])).defer("summary")

    @extend_schema(responses={202: serializers.ReleaseSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Has a worker freeze the project as a release. Ask for it until its state is frozen."""
        release = start_release(_project(request, slug), **read(self.serializer_class, request.data))
        return Response(self.serializer_class(self.get_queryset().get(pk=release.pk)).data, status=202)


@extend_schema(responses=serializers.ReleaseDetail)
@api_view(["GET"])
def release(request: Request, slug: str, name: str) -> Response:
    """One release, with its counts, benchmark classes and warnings."""
    found = get_object_or_404(releases_with_state(_project(request, slug)), name=name)
    return Response(serializers.ReleaseDetail(found).data)


class Datasheet(APIView):
    @extend_schema(responses={(200, "text/markdown"): OpenApiTypes.STR})
    def get(self, request: Request, slug: str, name: str) -> HttpResponse:
        """The release's data sheet."""
        from releases.dataset import open_dataset

        project = _project(request, slug)
        with open_dataset(project, get_object_or_404(project.releases, name=name)) as dataset:
            headers = attachment(f"{slug}-{name}-datasheet.md")
            return HttpResponse(datasheet(dataset), "text/markdown; charset=utf-8", headers=headers)


@extend_schema(parameters=[serializers.VersionQuery], responses=serializers.Comparison)
@api_view(["GET"])
def changes(request: Request, slug: str, name: str) -> Response:
    """What changed from this release to another, or to the project as it stands."""
    from releases.comparison import compare

    project, asked = _project(request, slug), read(serializers.VersionQuery, request.query_params)
    earlier = get_object_or_404(project.releases, name=name)
    later = version_named(project, asked.get("release"))
    if later is None:
        refuse_long_recount(project)
    return Response(compare(project, earlier, later))
