"""Goes through a door as a user would, and counts the cost. Requests and client calls are then taken back."""

import io
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any
from unittest.mock import Mock, patch
from urllib.parse import urljoin

import requests
from django.contrib.messages import ERROR, get_messages
from django.db import connection
from django.test import Client
from requests.adapters import HTTPAdapter
from tercet_client import Tercet

from benchmarks.doors.bodies import bodies, changes, ending_in
from benchmarks.doors.lab import Lab, opened, work
from benchmarks.doors.tour import CLIENT, REQUESTS
from jobs.models import Job
from tests.support.forms import Forms
from tests.support.harness import running, wait_until
from tests.support.scenes import PASSWORD

TERCET = [sys.executable, "-m", "tercet"]


class Visitor:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.bodies, self.changes, self.costs = lab, bodies(lab), changes(lab), {}
        lab.keep()

    def visit(self, door: str) -> None:
        kind, rest = door.split(" ", 1)
        if kind == "tercet":
            return self._command(door, rest.split())
        try:
            values = self.lab.values | (ending_in(self.changes, door, lambda: None)() or {})
            work()
            self._call(door) if kind == "client" else self._request(door, kind, rest, values)
            with self._timed(f"jobs of {door}"):
                done = work()
            if not done:
                del self.costs[f"jobs of {door}"]
        finally:
            self.lab.reset()

    def _request(self, door: str, method: str, address: str, values: dict[str, Any]) -> None:
        client, url = self.lab.admin.client, address.format_map(values) + "?sure=true" * (method == "DELETE")
        body = None if method == "GET" else ending_in(self.bodies, door, None)
        if is_form := method == "POST" and not url.startswith("/api/projects"):
            if address.endswith(("{join}", "/login/")):
                client.logout()
            elif address == "{reset}":
                url = client.get(url)["Location"]
            is_page = f"GET {address}" in REQUESTS
            form = Forms(client.get(url if is_page else urljoin(url, "..")).getvalue())
            if body is None and is_page and url not in (urljoin(url, to) for to in form.actions):
                return  # the page has no form
            body = form.fields | (body or {})
        with self._timed(door):
            if is_form or (method == "POST" and any(isinstance(one, Path) for one in (body or {}).values())):
                reply = client.post(url, opened(body))
            else:
                reply = getattr(client, method.lower())(url, body or {}, content_type="application/json")
            if is_form and _is_page(reply):  # it may be asking to confirm
                reply = client.post(url, body | Forms(reply.content).fields | {"post": "yes"})
            content = reply.getvalue()
        errors = [str(note) for note in get_messages(reply.wsgi_request) if note.level == ERROR]
        if errors or reply.status_code >= 400 or (is_form and _is_page(reply)):
            raise RuntimeError(reply.status_code, errors or content[:200])

    def _call(self, door: str) -> None:
        """With the site's share, and that of the jobs that it waits for."""
        site, (name, given, named) = Tercet("http://testserver", self.lab.token), CLIENT[door]
        clock = Mock(monotonic=time.monotonic, sleep=lambda _: work())
        with patch.object(HTTPAdapter, "send", _send_here), patch("tercet_client.connection.time", clock):
            method = getattr(site, name, None) or getattr(site.project("lab"), name)
            with self._timed(door):
                if isinstance(reply := method(*given, **named), Iterator):
                    list(reply)

    def _command(self, door: str, words: list[str]) -> None:
        if "filmed.csv" in words:
            self.lab.film()
        Job.objects.filter(state=Job.State.QUEUED).delete()  # so that workers start idle
        env = os.environ | ({"TERCET_DATA": "restored"} if words[0] == "restore" else {})
        with self._timed(door):
            if words[0] in ("serve", "start"):
                with running(*words):
                    pass
            elif words[0] == "worker":
                with subprocess.Popen([*TERCET, *words]) as worker:
                    wait_until(lambda: Path("pulse").exists() or worker.poll() is not None, "the worker")
                    worker.send_signal(signal.SIGINT)
            else:  # in a session of its own, or the password would be read from the terminal
                options = {"input": f"{PASSWORD}\n" * 2, "text": True, "start_new_session": True}
                done = subprocess.run([*TERCET, *words], env=env, capture_output=True, **options)
                if done.returncode:
                    raise RuntimeError(done.stderr[-300:])

    @contextmanager
    def _timed(self, door: str) -> Iterator[None]:
        """Counts this process's statements, and its CPU time with that of the children it waits for."""
        statements, began = [], _cpu_s()
        with connection.execute_wrapper(lambda execute, *given: statements.append(1) or execute(*given)):
            yield
        self.costs[door] = {"cpu_s": round(_cpu_s() - began, 3), "statements": len(statements)}


def _cpu_s() -> float:
    return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])


def _is_page(reply: Any) -> bool:
    return reply.status_code == 200 and "html" in reply["Content-Type"]


def _send_here(adapter: Any, sent: requests.PreparedRequest, **options: Any) -> requests.Response:
    headers = {"Authorization": sent.headers["Authorization"]}
    kind, reply = sent.headers.get("Content-Type", "application/octet-stream"), requests.Response()
    got = Client().generic(sent.method, sent.path_url, sent.body or b"", kind, headers=headers)
    reply.status_code, reply.raw = got.status_code, io.BytesIO(got.getvalue())
    return reply
