"""Talks to the site as a signed-in browser does: a session cookie, a CSRF token and open connections."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse
from queue import LifoQueue
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils.crypto import get_random_string

from benchmarks.load.metered import HEADER

PATIENCE_S = 30  # the workspace's
CONNECTIONS = 6  # to one site, as browsers allow
IDLE_S = 20  # the server closes a connection that has been idle for 30
SINK = bytearray(2**22)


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
        # Those not in use, each with the time when it last was. They connect when first needed.
        self._idle: LifoQueue[tuple[HTTPConnection, float]] = LifoQueue()
        for _ in range(CONNECTIONS):
            self._idle.put((HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S), 0))

    def ask(
        self, path: str, sent: object = None, read: Callable[[HTTPResponse], bytes] = HTTPResponse.read
    ) -> Reply:
        """A POST if there is something to send."""
        method, body = ("GET", None) if sent is None else ("POST", json.dumps(sent).encode())
        began = time.perf_counter()
        connection, last_used = self._idle.get()
        if began - last_used > IDLE_S:
            connection.close()
        try:
            connection.request(method, path, body, self.headers)
            response = connection.getresponse()
            received = read(response) if response.status == 200 else response.read()
        except (OSError, HTTPException) as error:
            connection.close()
            raise Failed(f"{path}: {error!r}") from error
        finally:
            self._idle.put((connection, began))
        if response.status != 200:
            raise Failed(f"{path}: {response.status} {received[:200]!r}")
        return Reply(received, time.perf_counter() - began, *map(float, response.headers[HEADER].split()))

    def download(self, path: str) -> Reply:
        """Receives all of the body and keeps none, as thousands of pictures would fill the memory."""
        return self.ask(path, read=_drain)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get()[0].close()


def _drain(response: HTTPResponse) -> bytes:
    while response.readinto(SINK):
        pass
    if response.length:
        raise HTTPException("The reply was cut short.")
    return b""
