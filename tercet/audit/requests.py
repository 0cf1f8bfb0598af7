"""Records every request that changes something or takes a file away, so that no view can forget to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import connection
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import ResolverMatch
from django.utils import timezone

from movies.models import Movie
from projects.audit import NO_END, record, withdraw
from projects.models import AuditEntry, Label
from tercet.audit.actions import ROUTINE, action_of, short_route
from tercet.audit.changes import Changes, noting
from tercet.middleware.responses import Handler, is_for_programs

# Only these parts of a request are copied, since others hold passwords and one-time links.
ASKED = ["format", "release", "split", "frames", "decision", "keyframe", "label", "movies", "apply", "round"]
NAMED_IN_PATHS = {
    "movie_id": "movies.Movie",
    "user_id": "auth.User",
    "import_id": "releases.Import",
    "run_id": "training.Run",
    "prediction_id": "training.Prediction",
    "push_id": "training.Push",
}
# A player asks for one video in many byte ranges.
ONE_VIEWING = timedelta(minutes=10)


def audit_trail(get_response: Handler) -> Handler:
    def audit(request: HttpRequest) -> HttpResponse:
        changes, first = Changes(), _FirstWrite(request)
        token = noting.set(changes)
        try:
            with connection.execute_wrapper(first):
                response = get_response(request)
        finally:
            noting.reset(token)
        match = request.resolver_match
        if match and (_is_download(request, response) or _took_effect(request, match, response, changes)):
            _record(request, match, response, changes, first.begun)
        elif first.begun and response.status_code < 500:
            withdraw(first.begun)
        return response

    return audit


@dataclass
class _FirstWrite:
    """Begins the entry just before a request's first write, so that a kill cannot leave a change without one.

    By then the caller is known, even by a token, and most refusals have cost nothing.
    """

    request: HttpRequest
    passed: bool = False
    begun: AuditEntry | None = None

    def __call__(self, execute: Callable[..., Any], statement: str, *rest: Any) -> Any:
        if not self.passed and str(statement).lstrip().startswith(("INSERT", "UPDATE", "DELETE", "WITH")):
            self.passed = True
            if (match := self.request.resolver_match) and _may_change(self.request, match):
                meant = _rows_meant(self.request, match)
                self.begun = _write(self.request, match, "\n".join([*meant.lines(), NO_END]), meant.projects)
        return execute(statement, *rest)


def _may_change(request: HttpRequest, match: ResolverMatch) -> bool:
    return request.method not in ("GET", "HEAD", "OPTIONS") and not ROUTINE.fullmatch(short_route(match))


def _is_download(request: HttpRequest, response: HttpResponse) -> bool:
    return request.method != "HEAD" and response.get("Content-Disposition", "").startswith("attachment")


def _took_effect(
    request: HttpRequest, match: ResolverMatch, response: HttpResponse, changes: Changes
) -> bool:
    if not _may_change(request, match):
        return False
    if response.status_code >= 500:
        return bool(changes.names)
    if is_for_programs(request):
        return response.status_code < 300
    if response.status_code != 302 or not (request.user.is_authenticated or changes.names):
        return False  # a form that is done redirects
    said = {message.level for message in request._messages._queued_messages}  # type: ignore[attr-defined]
    turned_away = response["Location"].startswith("/admin/login/")
    refused = turned_away or messages.ERROR in said or (messages.WARNING in said and not changes.names)
    return not refused


def _record(
    request: HttpRequest,
    match: ResolverMatch,
    response: HttpResponse,
    changes: Changes,
    begun: AuditEntry | None,
) -> None:
    if not changes.names:
        changes = _rows_meant(request, match)
    details = "\n".join([*changes.lines(), *_particulars(request, match, response)])
    lately = AuditEntry.objects.filter(when__gt=timezone.now() - ONE_VIEWING, details=details)
    if not (response.status_code == 206 and lately.filter(who=request.user.get_username()).exists()):
        _write(request, match, details, changes.projects, begun)


def _write(
    request: HttpRequest, match: ResolverMatch, details: str, projects: str, begun: AuditEntry | None = None
) -> AuditEntry:
    area = request.path.split("/")[1]
    return record(
        who=request.user.get_username() or "(signed out)",
        through=area if area in AuditEntry.Through.values else AuditEntry.Through.PAGE,
        address=request.META["REMOTE_ADDR"],
        action=action_of(request, match),
        project=match.kwargs.get("slug") or projects,
        details=details,
        begun=begun,
    )


def _rows_meant(request: HttpRequest, match: ResolverMatch) -> Changes:
    rows: list[Any] = []
    for name, model in NAMED_IN_PATHS.items():
        if name in match.kwargs:
            rows += apps.get_model(model).objects.filter(pk=match.kwargs[name])
    if model_admin := getattr(match.func, "model_admin", None):
        ids = [*request.POST.getlist(ACTION_CHECKBOX_NAME), match.kwargs.get("object_id", "")]
        rows += model_admin.model.objects.filter(pk__in=_numbers(ids))
    meant = Changes()
    for row in rows:
        meant.note("For", row)
    return meant


def _numbers(texts: list[str]) -> list[str]:
    return [text for text in texts if text.isdecimal() and len(text) < 19]


def _particulars(request: HttpRequest, match: ResolverMatch, response: HttpResponse) -> Iterator[str]:
    if response.status_code >= 500:
        yield "The request failed, so some of this may not have happened."
    if file_name := response.get("Content-Disposition", "").partition("filename")[2]:
        yield "File " + file_name.lstrip("*=")
    if contents := response.get("Tercet-Contents"):
        yield contents
    form = {} if is_for_programs(request) else dict(request.POST.lists())
    asked = dict(request.GET.lists()) | form
    if asked.get("select_across") == ["1"]:
        yield f"And for all others that match: {request.GET.urlencode() or 'no filter'}"
    if "label" in asked:
        # A form posts a label's key, while an address has its id in the vocabulary.
        ids = _numbers(asked["label"])
        in_address = Q(project__slug=match.kwargs.get("slug"), number__in=ids)
        asked["label"] = _names(Label.objects.filter(Q(pk__in=ids) if "label" in form else in_address))
    if "movies" in asked:
        asked["movies"] = _names(Movie.objects.filter(pk__in=_numbers(asked["movies"])))
    if chosen := [f"{name}: {', '.join(asked[name])}" for name in ASKED if any(asked.get(name, ()))]:
        yield "; ".join(chosen)[:2000]


def _names(rows: QuerySet) -> list[str]:
    return [f"“{name}”" for name in rows.order_by("name").values_list("name", flat=True)]
