"""Checks a browser's session, its user and their role in one statement, where Django would take three."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from db import sql
from projects.models import Project

MOST_REMEMBERED = 10_000
OUT_OF_DATE = (
    "This page is out of date, so reload it. "
    "If Tercet is behind a proxy, TERCET_URL must be the address in your browser."
)
USER = sql.Columns(User, "u", "username", "is_active", "is_staff", "is_superuser")
PROJECT = sql.Columns(Project, "p")
CALLER = f"""
    SELECT {USER}, {PROJECT},
        (SELECT role FROM projects_membership WHERE project_id = p.id AND user_id = u.id)
    FROM auth_user u LEFT JOIN projects_project p ON p.slug = %(slug)s
    WHERE u.is_active AND """
STILL_SIGNED_IN = """u.id = %(user)s AND u.password = %(password)s
    AND EXISTS (SELECT 1 FROM django_session WHERE session_key = %(key)s AND expire_date > %(now)s)"""

# By session key, the user and the password hash with which Django last accepted it.
_accepted: dict[str, tuple[int, str]] = {}


class LoginRequired(LoginRequiredMiddleware):
    """Django's reads the user even for the API's views, which check for themselves."""

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponseBase | None:
        if not getattr(view, "login_required", True):
            return None
        return super().process_view(request, view, *arguments)

    def handle_no_permission(self, request: HttpRequest, view: Any) -> HttpResponseRedirect:
        """After signing in, go back to a form's page: the address that it posts to may have none."""
        if request.method != "POST":
            return super().handle_no_permission(request, view)
        if request.path != reverse("logout"):
            messages.error(request, "You had been signed out, so nothing was changed. Sign in and try again.")
        return redirect_to_login(request.headers.get("Referer", "/"))  # signing in checks where it leads


class QuickSessionAuthentication(SessionAuthentication):
    """Django checks a session's first request. Later ones need only show that what it relied on still holds.

    No right is remembered: signing out, a new password or a lost role takes effect on the next request.
    """

    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied as error:
            raise PermissionDenied(OUT_OF_DATE) from error

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        key = request._request.session.session_key
        if key and (user := _still_signed_in(request, key)):
            request._request.session.accessed = True  # so that the reply varies by cookie
            self.enforce_csrf(request)
            return user, None
        found = super().authenticate(request)
        if key and found:
            if len(_accepted) >= MOST_REMEMBERED:
                _accepted.clear()
            _accepted[key] = found[0].pk, found[0].password
        return found


def _still_signed_in(request: Request, key: str) -> User | None:
    if not (accepted := _accepted.get(key)):
        return None
    user_id, password = accepted
    return caller(request, STILL_SIGNED_IN, key=key, user=user_id, password=password)


def caller(request: Request, condition: str, **values: Any) -> User | None:
    """The active user `u` who meets the condition, read with the project that is asked for and their role."""
    slug = (request.parser_context or {}).get("kwargs", {}).get("slug", "")
    rows = sql.run(CALLER + condition, slug=slug, now=timezone.now(), **values)
    if not rows:
        return None
    row = iter(rows[0])
    user: Any = USER.take(row)
    project: Any = PROJECT.take(row)
    project.role = next(row)
    user.asked_project = project  # for `access.project_for`
    return user
