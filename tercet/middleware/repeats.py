"""Acts on a form once, however often it is sent: by a double click, or again after Back.

Django masks the CSRF token afresh for each page that it serves. So a repeat is a request with the same
token, address, fields and files as an earlier one, and no form needs anything of its own.
"""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from html import unescape
from typing import Any

from django.contrib import messages
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH, rotate_token
from django.utils.crypto import salted_hmac
from django.utils.html import strip_tags
from django.utils.safestring import SafeData

from db.locks import site_lock
from projects.models import SentForm
from tercet.middleware.bodies import FORM_BYTES
from tercet.middleware.responses import Handler, is_for_programs

TOKEN = "csrfmiddlewaretoken"
REPEATED = "You had already sent that form, so it was not acted on twice."
ANEW = "To do it anew, reload its page first."


@dataclass
class Sending:
    """What is known of a form before its view runs."""

    contents: str = ""
    keys: set[str] = field(default_factory=set)
    session_key: str | None = None
    lock: ExitStack = field(default_factory=ExitStack)


class ActOnce:
    """Goes before the checks of the session and of CSRF, since the first sending may have replaced both."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.sending = sending = Sending()
        with sending.lock:
            response = self.get_response(request)
            if sending.keys and _was_accepted(request, response):
                _remember(request, response, sending)
        return response

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        if not _is_from_a_page(request):
            return None
        sending = request.sending
        sending.contents, sending.session_key = _contents(request), request.session.session_key
        # A repeat waits here for the first to end. Forms share 256 locks, as each is a file on SQLite.
        sending.lock.enter_context(site_lock(f"form {sending.contents[:2]}"))
        key = _key(request, sending.contents)
        if first := SentForm.objects.filter(key=key).first():
            if not first.new_session or request.session.exists(first.new_session):
                return _answer_as_before(request, first)
            first.delete()  # they have signed out since, so signing in again is no repeat
        sending.keys.add(key)
        return None


def _is_from_a_page(request: HttpRequest) -> bool:
    if request.method != "POST" or is_for_programs(request) or "CSRF_COOKIE" not in request.META:
        return False
    if int(request.META.get("CONTENT_LENGTH") or 0) > FORM_BYTES and not request.user.is_authenticated:
        return False  # a stranger's files are never read
    # A script may send the cookie's own, shorter token, which is the same for every form.
    return len(request.POST.get(TOKEN, "")) == CSRF_TOKEN_LENGTH


def _contents(request: HttpRequest) -> str:
    fields = dict(request.POST.lists())
    if first_token := fields.pop("first_token", None):  # from pages/repeats.js
        fields[TOKEN] = first_token
    digest = hashlib.sha256(json.dumps([request.get_full_path(), fields]).encode())
    for name, files in request.FILES.lists():
        for file in files:
            digest.update(json.dumps([name, file.name, file.size]).encode())
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()


def _key(request: HttpRequest, contents: str) -> str:
    """The cookie ties it to one browser, so that nobody can hand their sign-in to another."""
    return salted_hmac(__name__, request.META["CSRF_COOKIE"] + contents, algorithm="sha256").hexdigest()


def _was_accepted(request: Any, response: HttpResponse) -> bool:
    """A form that is done redirects. One that was refused may be tried again."""
    refused = any(message.level == messages.ERROR for message in request._messages._queued_messages)
    return response.status_code == 302 and "/login/?next=" not in response["Location"] and not refused


def _remember(request: Any, response: HttpResponse, sending: Sending) -> None:
    session = request.session
    if session.modified and session.session_key:
        session.save()  # now, before a repeat stops waiting
    said = [message.message for message in request._messages._queued_messages]
    result = {
        "location": response["Location"],
        "said": " ".join(unescape(strip_tags(str(s))) if isinstance(s, SafeData) else str(s) for s in said),
        "new_session": "" if session.session_key == sending.session_key else session.session_key or "",
    }
    # Signing in replaces the cookie, and a repeat may come with either.
    keys = sending.keys | {_key(request, sending.contents)}
    SentForm.objects.bulk_create(SentForm(key=key, **result) for key in keys)


def _answer_as_before(request: HttpRequest, first: SentForm) -> HttpResponse:
    if first.new_session not in ("", request.session.session_key):
        # The browser dropped the first reply, and its cookies with it.
        request.session = SessionStore(first.new_session)
        request.session.modified = True
        rotate_token(request)
    then = f" The reply was: “{first.said}”" if first.said else ""
    messages.warning(request, f"{REPEATED}{then} {ANEW}")
    return HttpResponseRedirect(first.location)
