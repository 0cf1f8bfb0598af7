"""Requests to one site: signing them, trying them again, and raising the server's own message."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests

BUSY = (429, 503)  # the server did nothing, and says when to ask again
GATEWAY = (502, 504)
BROKEN = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
REPEATABLE = ("GET", "PUT", "PATCH")
CONNECT_SECONDS, REPLY_SECONDS = 10, 1800  # a large export is silent while it is read

T = TypeVar("T")


class TercetError(Exception):
    """`status` is the HTTP status, or None where a job failed or the site could not be reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, url: str, token: str, patience: float) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"The site's address must begin with http:// or https://, unlike “{url}”.")
        self.url, self._patience, self._reached = url.rstrip("/"), patience, False
        self._token = token.strip()
        self._session = requests.Session()
        self._session.auth = self._sign  # a plain header would give way to a .netrc file

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def send(self, method: str, path: str, repeatable: bool = False, **options: Any) -> requests.Response:
        """After a broken connection it asks again only if doing the thing twice is harmless."""
        repeatable = repeatable or method in REPEATABLE
        options |= {"timeout": (CONNECT_SECONDS, REPLY_SECONDS), "allow_redirects": False}
        waited = 0.0
        for failures in itertools.count():
            pause = min(0.5 * 2**failures, 15)
            try:
                reply = self._session.request(method, f"{self.url}/api/{path}", **options)
            except BROKEN as error:
                # A site that has never answered is more likely mistyped than restarting.
                if not (repeatable and self._reached) or waited >= self._patience:
                    raise TercetError(f"{self.url} could not be reached: {error}") from error
            else:
                self._reached = True
                if reply.status_code < 300:
                    return reply
                passing = reply.status_code in BUSY or (repeatable and reply.status_code in GATEWAY)
                if not passing or waited >= self._patience:
                    raise TercetError(_message(reply), reply.status_code)
                if (told := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(int(told), pause if told == "0" else 0)
            time.sleep(pause)
            waited += pause
        raise AssertionError

    def json(self, method: str, path: str, **options: Any) -> Any:
        reply = self.send(method, path, **options)
        try:
            return reply.json() if reply.content else None
        except ValueError:
            raise TercetError(
                f"{self.url} does not answer as a Tercet site does.", reply.status_code
            ) from None

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """It takes only the query from `next`, whose host may be wrong behind a proxy."""
        while True:
            page = self.json("GET", path, params=query)
            yield from page["results"]
            if not page["next"]:
                return
            query = dict(parse_qsl(urlsplit(page["next"]).query))


def until(ask: Callable[[], T], done: Callable[[T], bool], timeout: float | None = None) -> T:
    start = time.monotonic()
    while not done(reply := ask()):
        waited = time.monotonic() - start
        if timeout is not None and waited > timeout:
            raise TimeoutError(f"The work is not done after {timeout:g} s. Is a worker running?")
        time.sleep(min(0.1 + waited / 10, 3))
    return reply


def _message(reply: requests.Response) -> str:
    if reply.is_redirect:
        return f"The site has moved. Use the address that begins {reply.headers['Location']}."
    try:
        return str(reply.json()["detail"])
    except (ValueError, KeyError, TypeError):  # a proxy's own page
        return f"The server answered {reply.status_code} {reply.reason} to {reply.url}."
