"""What a browser is told when its session or its page has gone out of date."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

OUT_OF_DATE = (
    "This page is out of date, so reload it. "
    "If Tercet is behind a proxy, TERCET_URL must be the address in your browser."
)


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view: Any) -> HttpResponseRedirect:
        """After signing in, go back to a form's page: the address that it posts to may have none."""
        if request.method != "POST":
            return super().handle_no_permission(request, view)
        if request.path != reverse("logout"):
            messages.error(request, "You had been signed out, so nothing was changed. Sign in and try again.")
        return redirect_to_login(request.headers.get("Referer", "/"))  # signing in checks where it leads


class BrowserAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied as error:
            raise PermissionDenied(OUT_OF_DATE) from error
