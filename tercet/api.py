"""How the REST API reads requests, divides lists and reports errors."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from rest_framework import parsers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import BadInput

MOST_DEPTH = 32
TOO_DEEP = f"The request is nested too deeply. The limit is {MOST_DEPTH} levels."


class ShallowJson(parsers.JSONParser):
    """JSON of bounded depth. Django bounds its size."""

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            parsed = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError(TOO_DEEP) from None
        level: list[Any] = [parsed] if isinstance(parsed, (list, dict)) else []
        for _ in range(MOST_DEPTH):
            level = [
                inner
                for outer in level
                for inner in (outer.values() if isinstance(outer, dict) else outer)
                if isinstance(inner, (list, dict))
            ]
            if not level:
                return parsed
        raise ParseError(TOO_DEEP)


class AnyAccept(DefaultContentNegotiation):
    """The path says what a file is, and everything else is JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """Gives every error the one shape {"detail": "…"}."""
    from rest_framework.views import exception_handler  # that module imports this one

    if isinstance(error, BadInput):
        return Response({"detail": str(error)}, status=400)
    if isinstance(error, ValidationError):
        # A complaint may quote the request, which can be long, and can hold half of a surrogate pair.
        detail = " ".join(complaint[:300] for complaint in islice(_complaints(error.detail), 5))
        return Response({"detail": detail.encode(errors="replace").decode()}, status=400)
    if isinstance(error, RequestDataTooBig):
        limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 10**6:g} MB"
        return Response({"detail": f"The request is too large. The limit is {limit}."}, status=413)
    if isinstance(error, (TooManyFieldsSent, TooManyFilesSent)):
        limit = (
            f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields and {settings.DATA_UPLOAD_MAX_NUMBER_FILES}"
        )
        return Response({"detail": f"A request may have at most {limit} files."}, status=413)
    return exception_handler(error, context)


def _complaints(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _complaints(inner, path if key == "non_field_errors" else f"{path}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _complaints(inner, path if isinstance(inner, str) else f"{path}.{position}")
    else:
        yield f"{path}: {detail}" if path else str(detail)
