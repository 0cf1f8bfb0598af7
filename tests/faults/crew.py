"""Simulated annotators who work over HTTP and, like the workspace, resend until they get a receipt."""

import json
import time
import uuid
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from random import Random
from threading import Event, Thread
from typing import Any

from django.contrib.auth.models import User
from django.test import Client

POSES, OTHERS = (11, 12, 14), (17, 74, 79)  # in AVA's vocabulary
LOST_RECEIPTS = 0.1  # the share of answers that are sent again though they were acknowledged
PAUSE_SECONDS = 0.8
CSRF = "c" * 32


class Visitor:
    def __init__(self, user: User, port: int) -> None:
        browser = Client()
        browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
        self.user, self._port, self.session = user, port, browser.session.session_key

    def post(self, path: str, body: bytes, content_type: str = "application/json") -> tuple[int, Any]:
        """The status is 0 if no reply came."""
        cookies = f"sessionid={self.session}; csrftoken={CSRF}"
        try:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=300)) as site:
                site.request(
                    "POST", path, body, {"Cookie": cookies, "X-CSRFToken": CSRF, "Content-Type": content_type}
                )
                response = site.getresponse()
                reply = response.read()
        except (OSError, HTTPException):
            return 0, None
        return response.status, json.loads(reply) if reply.startswith(b"{") else reply


@dataclass(frozen=True)
class Acknowledged:
    user: int
    sent: dict[str, Any]
    receipt: dict[str, Any]
    seconds: float


class Annotator(Thread):
    def __init__(self, visitor: Visitor, slug: str, seed: int) -> None:
        super().__init__(daemon=True)
        self.visitor, self._api = visitor, f"/api/projects/{slug}"
        self._dice = Random(f"{seed} {visitor.user}")
        self.leaving, self.hurried = Event(), Event()
        self.idle = False
        self.acknowledged: list[Acknowledged] = []
        self.statuses: Counter[int] = Counter()
        self.problems: list[str] = []

    def run(self) -> None:
        while not self.leaving.is_set():
            (self.leaving if self.idle else self.hurried).wait(self._dice.uniform(0, 2 * PAUSE_SECONDS))
            task = (self._insist("tasks/next", {}) or {}).get("task")
            self.idle = task is None
            if task:
                self._answer(task)

    def _answer(self, task: dict[str, Any]) -> None:
        items = task["items"][: self._dice.randint(1, 12)]  # the rest goes back to the queue
        sent = {
            "key": str(uuid.UUID(int=self._dice.getrandbits(128))),
            "ticket": task["ticket"],
            "seconds": 2 * len(items),
            "answers": [{"round": item["round"], **self._opinion(task["stage"], item)} for item in items],
        }
        began = time.monotonic()
        if receipt := self._insist("answers", sent):
            seconds = time.monotonic() - began
            self.acknowledged.append(Acknowledged(self.visitor.user.pk, sent, receipt, seconds))
            if self._dice.random() < LOST_RECEIPTS and self._insist("answers", sent) != receipt:
                self.problems.append(f"Sending {sent['key']} again gave another receipt.")

    def _opinion(self, stage: str, item: dict[str, Any]) -> dict[str, Any]:
        if stage in ("boxes", "links"):
            return {stage: item[stage]}
        pose = POSES[item["time"] // 10_000 % len(POSES)]
        if stage == "propose":
            return {"yes": sorted([pose, *self._dice.sample(OTHERS, self._dice.randint(0, 2))])}
        yes = [label for label in item["candidates"] if label == pose or self._dice.random() < 0.6]
        return {"yes": yes, "no": [label for label in item["candidates"] if label not in yes]}

    def _insist(self, route: str, body: dict[str, Any]) -> Any:
        while True:
            status, reply = self.visitor.post(f"{self._api}/{route}", json.dumps(body).encode())
            self.statuses[status] += 1
            if status == 200:
                return reply
            if status not in (0, 503):
                self.problems.append(f"{route} answered {status}: {reply!r:.200}")
                return None
            time.sleep(0.1)
