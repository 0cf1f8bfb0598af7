"""Talks to the site as a signed-in browser does: a session cookie, a CSRF token and one open connection."""

import json
import time
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils.crypto import get_random_string

from benchmarks.load.metered import HEADER

PATIENCE_S = 30  # the workspace's
IDLE_S = 20  # the server closes a connection that has been idle for 30


class Failed(Exception):
    pass


@dataclass(frozen=True)
class Reply:
    body: bytes
    seconds: float
    # As the server measured them.
    statements: float
    cpu_s: float
    transaction_s: float

    def json(self) -> Any:
        return json.loads(self.body)


class Browser:
    def __init__(self, url: str, user: User) -> None:
        client, token = Client(), get_random_string(32)
        client.force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
        session = client.cookies[settings.SESSION_COOKIE_NAME]
        self.headers = {
            "Cookie": f"{session.key}={session.value}; {settings.CSRF_COOKIE_NAME}={token}",
            "X-CSRFToken": token,
            "Content-Type": "application/json",
        }
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)
        self.last_used = time.perf_counter()

    def ask(self, path: str, sent: object = None) -> Reply:
        """A POST if there is something to send."""
        method, body = ("GET", None) if sent is None else ("POST", json.dumps(sent).encode())
        began = time.perf_counter()
        if began - self.last_used > IDLE_S:
            self.connection.close()
        self.last_used = began
        try:
            self.connection.request(method, path, body, self.headers)
            response = self.connection.getresponse()
            received = response.read()
        except (OSError, HTTPException) as error:
            self.connection.close()
            raise Failed(f"{path}: {error!r}") from error
        if response.status != 200:
            raise Failed(f"{path}: {response.status} {received[:200]!r}")
        return Reply(received, time.perf_counter() - began, *map(float, response.headers[HEADER].split()))
