"""The OpenAPI schema, and drf-spectacular's page for it."""

from functools import cache
from threading import Lock
from typing import Any

from django.http import HttpRequest, HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

# The split view, and a template of our own, since the Content Security Policy allows nothing inline.
_swagger_ui = SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="api_docs.html")
# drf-spectacular loads its extensions on first use, and fails if two threads do so at once.
_making = Lock()


def documentation(request: HttpRequest) -> HttpResponse:
    """A plain view, so that strangers are sent to sign in as from any other page."""
    return _swagger_ui(request)


@cache
def _openapi() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


@extend_schema(exclude=True)
@api_view(["GET"])
def schema(request: Request) -> Response:
    with _making:
        return Response(_openapi())
