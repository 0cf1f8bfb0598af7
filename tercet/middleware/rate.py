"""Limits how fast one person, or the strangers at one address, may ask. Each web process counts alone."""

from math import ceil
from threading import Lock
from time import monotonic
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from tercet.middleware.responses import Handler, refuse

BURST_SECONDS = 20
# Checking a password is slow on purpose, and the lockout counts each name apart.
WRONG_PASSWORD_SECONDS = 0.5
MOST_REMEMBERED = 10_000


class RateLimit:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.lock = Lock()
        # Credentials that have worked, so that made-up ones get no allowance of their own.
        self.owners: dict[int, int] = {}
        # Each request takes up a slice of its caller's time. This is how far ahead that is booked.
        self.booked: dict[int | str, float] = {}

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path == "/healthz":
            return self.get_response(request)
        shown = request.META.get("HTTP_AUTHORIZATION"), request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        owner = self.owners.get(hash(shown))
        caller = owner or request.META["REMOTE_ADDR"]
        if wait := self._book(caller, 1 / settings.RATE_LIMIT):
            detail = f"The limit is {settings.RATE_LIMIT:,} requests a second. Wait a moment and try again."
            response = refuse(request, 429, "Too many requests", detail)
            response["Retry-After"] = ceil(wait)
            return response

        response = self.get_response(request)
        if request.path == settings.LOGIN_URL:
            if request.method == "POST" and response.status_code != 302:
                self._book(caller, WRONG_PASSWORD_SECONDS, even_if_full=True)
        elif not owner and any(shown) and response.status_code < 300 and request.user.pk:
            with self.lock:
                _remember(self.owners, hash(shown), request.user.pk)
        return response

    def _book(self, caller: int | str, seconds: float, even_if_full: bool = False) -> float:
        """Returns how long to wait if there is no room, and otherwise 0."""
        with self.lock:
            now = monotonic()
            until = max(self.booked.get(caller, now), now) + seconds
            wait = max(until - now - BURST_SECONDS, 0)
            if even_if_full or not wait:
                _remember(self.booked, caller, until)
            return wait


def _remember(table: dict[Any, Any], key: Any, value: Any) -> None:
    if key not in table and len(table) >= MOST_REMEMBERED:
        table.clear()
    table[key] = value
