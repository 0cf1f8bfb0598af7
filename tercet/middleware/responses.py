"""The headers of every response, and how a middleware refuses a request."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

Handler = Callable[[HttpRequest], HttpResponse]

# Tells the browser to run and load nothing but the site's own files.
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/media/")) and request.path != "/api/docs/"


def refuse(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    """As JSON to a program and as a page to a person. It reads neither the body nor the database."""
    if is_for_programs(request):
        return JsonResponse({"detail": detail}, status=status)
    return HttpResponse(
        render_to_string("refused.html", {"heading": heading, "detail": detail}), status=status
    )


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view: Any) -> HttpResponseRedirect:
        """After signing in, go back to a form's page: the address that it posts to may have none."""
        if request.method != "POST":
            return super().handle_no_permission(request, view)
        if request.path != reverse("logout"):
            messages.error(request, "You had been signed out, so nothing was changed. Sign in and try again.")
        return redirect_to_login(request.headers.get("Referer", "/"))  # signing in checks where it leads


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        # Or a cache on the way might give one person's page to another.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response
