"""Makes requests of a running site as a signed-in browser would, and notes what each cost."""

import json
import time
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

import click
from django.conf import settings
from django.contrib.auth.models import User
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import resolve

from benchmarks.doors.metered import METER
from benchmarks.doors.timings import PAGE_LIMIT, Baseline, Timing, Timings
from benchmarks.load.browser import Browser
from tests.support.forms import Forms

PATIENCE_S = 600


@dataclass(frozen=True)
class Reply:
    status: int
    location: str
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Visits:
    """By method and route."""

    made: set[tuple[str, str]] = field(default_factory=set)
    offered: set[tuple[str, str]] = field(default_factory=set)  # by the forms on the pages that were opened


class Visitor:
    """Addresses are templates, such as /p/{slug}/, which also name the doors."""

    def __init__(
        self, url: str, user: User, values: dict[str, Any], timings: Timings, visits: Visits
    ) -> None:
        self.url, self.values, self.timings, self.visits = url, values, timings, visits
        self.browser = Browser(url, user)
        self.browser.connection.timeout = PATIENCE_S

    def other(self, user: User) -> "Visitor":
        return Visitor(self.url, user, self.values, self.timings, self.visits)

    def get(self, address: str, baseline: Baseline = PAGE_LIMIT) -> Reply:
        return self.send("GET", address, None, "", baseline)

    def call(self, method: str, address: str, baseline: Baseline = PAGE_LIMIT, **sent: Any) -> Reply:
        return self.send(method, address, json.dumps(sent).encode(), "application/json", baseline)

    def post(self, address: str, /, note: str = "", **fields: Any) -> Reply:
        """A form, which must be accepted."""
        reply = self.submit(address, note, fields)
        if reply.status != 302:
            raise click.ClickException(f"The form at {address} was refused.")
        return reply

    def submit(self, address: str, note: str, fields: dict[str, Any]) -> Reply:
        body = urlencode(fields, doseq=True).encode()
        return self.send("POST", address, body, "application/x-www-form-urlencoded", note=note)

    def save(self, address: str, /, **changes: Any) -> Reply:
        """Posts a page's form as it came, but for the changes."""
        page = self._exchange("GET", address.format_map(self.values), None, "")[0]
        return self.post(address, "", **Forms(page.body).fields | changes)

    def upload(self, address: str, /, **fields: Any) -> Reply:
        reply = self.send("POST", address, encode_multipart(BOUNDARY, fields), MULTIPART_CONTENT)
        if reply.status == 200:
            raise click.ClickException(f"The form at {address} was refused.")
        return reply

    def send(
        self,
        method: str,
        address: str,
        body: bytes | None,
        content_type: str,
        baseline: Baseline = PAGE_LIMIT,
        note: str = "",
    ) -> Reply:
        path = address.format_map(self.values)
        self.browser.connection.close()  # it may have been idle for too long
        cpu_s, statements = self._meter()
        began = time.perf_counter()
        reply, is_page = self._exchange(method, path, body, content_type)
        wall_s, after = time.perf_counter() - began, self._meter()
        if reply.status >= 400:
            raise click.ClickException(f"{method} {path} answered {reply.status}: {reply.body[:300]!r}")
        door = f"{method} {address}" + (f" ({note})" if note else "")
        self.timings.doors[door] = Timing(wall_s, after[0] - cpu_s, round(after[1] - statements), baseline)
        self.visits.made.add((method, route_of(path)))
        if is_page:
            self.visits.offered |= {("POST", route_of(urljoin(path, to))) for to in Forms(reply.body).actions}
        return reply

    def _meter(self) -> list[float]:
        return list(map(float, self._exchange("GET", METER, None, "")[0].body.split()))

    def _exchange(self, method: str, path: str, body: bytes | None, content_type: str) -> tuple[Reply, bool]:
        """With whether it is a page."""
        self.browser.connection.request(
            method, path, body, self.browser.headers | {"Content-Type": content_type}
        )
        response = self.browser.connection.getresponse()
        cookies = SimpleCookie(self.browser.headers["Cookie"])
        for cookie in response.headers.get_all("Set-Cookie", []):
            if cookie.startswith(f"{settings.SESSION_COOKIE_NAME}="):
                cookies.load(cookie.partition(";")[0])
        self.browser.headers["Cookie"] = cookies.output([], header="", sep=";").strip()
        reply = Reply(response.status, response.headers.get("Location", ""), response.read())
        return reply, response.headers.get_content_type() == "text/html"


def route_of(path: str) -> str:
    return resolve(urlsplit(path).path).route
