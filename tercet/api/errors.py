"""Gives every API error the one shape {"detail": "…"}."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import BadInput


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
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
