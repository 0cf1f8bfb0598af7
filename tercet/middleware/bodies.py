"""Refuses a body that is too large before any of it is read, and ids that are no numbers."""

from typing import Any

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from evaluation import uploads as detections
from frontend.views.quality.selection import posted_ids
from pipeline.ingest import uploads as videos
from projects.access import Right, project_for
from releases.imports import tasks as imports
from tercet.middleware.responses import refuse
from training.pushed import tasks as pushes

MOST_MEGABYTES = 5

IMPORT = Right.MANAGE, imports.MOST_UPLOAD_MEGABYTES * 2**20, imports.TOO_LARGE
DETECTIONS = Right.RESEARCH, detections.MOST_BYTES, detections.TOO_LARGE
PUSH = Right.MANAGE, pushes.MOST_BYTES, pushes.TOO_LARGE
VIDEO = Right.MANAGE, videos.MOST_BYTES, f"A video may be at most {videos.MOST_BYTES // videos.GB} GB."
# The only requests that may be larger: who may send them, the limit, and the refusal.
LARGE = {
    "POST p/<slug:slug>/import/": IMPORT,
    "POST api/projects/<slug:slug>/imports": IMPORT,
    "POST p/<slug:slug>/scores/": DETECTIONS,
    "POST api/projects/<slug:slug>/scores": DETECTIONS,
    "POST p/<slug:slug>/train/pushed/": PUSH,
    "POST api/projects/<slug:slug>/pushes": PUSH,
    "PUT api/projects/<slug:slug>/uploads/<uuid:upload_id>": VIDEO,
}
FORM_BYTES = 2**16  # what a form adds to its files


class SizeLimit(MiddlewareMixin):
    """Goes before the CSRF check, which writes every file of a form to disk, whoever sent it."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if request.method in ("POST", "PUT", "PATCH") and "Transfer-Encoding" in request.headers:
            # Django would take it for an empty body.
            return refuse(request, 411, "That cannot be read", "Send a Content-Length, not a body in chunks.")
        length = int(request.META.get("CONTENT_LENGTH") or 0)
        if length <= MOST_MEGABYTES * 2**20:
            return None
        assert request.resolver_match
        allowance = LARGE.get(f"{request.method} {request.resolver_match.route}")
        if allowance is None:
            return _too_large(request, f"This request may be at most {MOST_MEGABYTES} MB.")
        right, most_bytes, refusal = allowance
        if length > most_bytes + FORM_BYTES:
            return _too_large(request, refusal)
        if request.user.is_authenticated:  # with a token there is no CSRF check, and the view asks first
            try:
                project_for(request.user, kwargs["slug"], right)
            except (Http404, PermissionDenied) as error:
                status = 404 if isinstance(error, Http404) else 403
                return refuse(request, status, "You may not send this", str(error))
        return None


def _too_large(request: HttpRequest, detail: str) -> HttpResponse:
    return refuse(request, 413, "That is too large", detail)


class WellFormedSelection(MiddlewareMixin):
    """Django's admin puts the ids of the ticked rows into a query unchecked."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> None:
        if hasattr(view, "model_admin"):
            posted_ids(request, ACTION_CHECKBOX_NAME)
