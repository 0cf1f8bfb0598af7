"""What the site says about its own state."""

import sys

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache

from jobs.attempts import OUTAGES
from jobs.disk import is_full_disk

RETRY_SECONDS = 5


@never_cache
@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """Answers can be saved without Redis or workers, so only the database counts."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which unlike a middleware also sees what other middleware raises."""
    error = sys.exception()
    if isinstance(error, OUTAGES):
        status, detail = 503, "The database is not available. Try again in a moment."
    elif is_full_disk(error):
        status, detail = 507, "The server's disk is full. Ask an admin to make room, and try again."
    else:
        status, detail = 500, "Something went wrong. An admin can find the cause in the server's log."
    response: HttpResponse
    if request.path.startswith(("/api/", "/healthz")):
        response = JsonResponse({"detail": detail}, status=status)
    else:
        page = "500.html" if status == 500 else "unavailable.html"
        response = HttpResponse(render_to_string(page, {"detail": detail}), status=status)
    if status == 503:
        response["Retry-After"] = RETRY_SECONDS
    return response
