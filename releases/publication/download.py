"""A publication as a streamed HTTP response, for the page and the API alike."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from pipeline.api.requests import read
from projects.access import Right, project_for
from releases.exports.downloads import CONTENT_TYPES, streamed
from releases.models import Release
from releases.publication.terms import AUTHOR_HELP, LICENCES, Terms, read_terms


def download_publication(release: Release, terms: Terms) -> StreamingHttpResponse:
    from releases.exports.archives import zipped
    from releases.publication.package import open_publication

    def stream() -> Iterator[bytes]:
        with open_publication(release.project, release, terms) as publication:
            yield " ".join(publication.notes).encode()
            yield from filter(None, zipped(publication.files()))

    return streamed(stream(), f"{release.project.slug}-{release}", "zip")


class PublicationQuery(serializers.Serializer):
    licence = serializers.ChoiceField(list(LICENCES), help_text="Its SPDX id.")
    author = serializers.ListField(child=serializers.CharField(), help_text=f"Repeat it. {AUTHOR_HELP}")
    title = serializers.CharField(default="", help_text="Without it, the project's name.")
    url = serializers.CharField(default="", help_text="Where it will be published.")
    labels_only = serializers.BooleanField(default=False, help_text="Leaves out the clips.")
    sound = serializers.BooleanField(default=False, help_text="Keeps the clips' sound.")
    column = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="A movie column to include. Repeat it."
    )
    model_labels = serializers.BooleanField(default=False, help_text="Adds the assistant's labels, apart.")
    names = serializers.BooleanField(default=False, help_text="Names a whole scene's individuals.")


class Download(APIView):
    @extend_schema(
        operation_id="releases_publication",
        parameters=[PublicationQuery],
        responses={(200, CONTENT_TYPES["zip"]): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, slug: str, name: str) -> StreamingHttpResponse:
        """Streams the release ready to publish: labels, clips, data sheet, licence, citation, Croissant."""
        release = get_object_or_404(project_for(request.user, slug, Right.RESEARCH).releases, name=name)
        return download_publication(release, read_terms(**read(PublicationQuery, request.query_params)))
