from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path, re_path
from rest_framework.decorators import api_view
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.serializers import read
from projects.access import Right, project_for
from releases import serializers
from releases.exporting.catalogue import FORMATS
from releases.exporting.downloads import download
from releases.freezing import release_named
from releases.left_out import keyframe_counts


@api_view(["GET"])
def exports(request: Request, slug: str) -> Response:
    """How many keyframes an export would take from each split now, and how many it would leave out."""
    return Response({"splits": keyframe_counts(project_for(request.user, slug, Right.RESEARCH))})


class AnyAccept(DefaultContentNegotiation):
    """The path says what a download is, and errors are always JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Download(APIView):
    content_negotiation_class = AnyAccept  # type: ignore[assignment]

    def get(self, request: Request, slug: str, name: str, suffix: str) -> StreamingHttpResponse:
        project = project_for(request.user, slug, Right.RESEARCH)
        asked = read(serializers.ExportQuery, request.query_params)
        release = release_named(project, asked["release"]) if "release" in asked else None
        return download(project, release, name, asked.get("split"), suffix)


urlpatterns = [
    path("exports", exports),
    re_path(rf"^exports/(?P<name>{'|'.join(FORMATS)})\.(?P<suffix>zip|csv)\Z", Download.as_view()),
]
