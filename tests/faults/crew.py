"""Simulated people who work over HTTP and, like the pages, resend until they get a receipt."""

import json
import time
import uuid
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from random import Random
from threading import Event, Thread
from typing import Any

from django.contrib.auth.models import User
from django.test import Client

from movies.models import Movie

POSES, OTHERS = (11, 12, 14), (17, 74, 79)  # in AVA's vocabulary
LOST_RECEIPTS = 0.1  # the share of submissions that are sent again though they were acknowledged
UNDONE = 0.2  # the share of edits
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


class Member(Thread):
    def __init__(self, visitor: Visitor, slug: str, seed: int, pause_seconds: float = PAUSE_SECONDS) -> None:
        super().__init__(daemon=True)
        self.visitor, self._api, self._pause_seconds = visitor, f"/api/projects/{slug}", pause_seconds
        self._dice = Random(f"{seed} {visitor.user}")
        self.leaving, self.hurried = Event(), Event()
        self.idle = False
        self.acknowledged: list[Acknowledged] = []
        self.problems: list[str] = []

    def run(self) -> None:
        while not self.leaving.is_set():
            (self.leaving if self.idle else self.hurried).wait(self._dice.uniform(0, 2 * self._pause_seconds))
            self._work()

    def _work(self) -> None:
        raise NotImplementedError

    def _submit(self, route: str, body: dict[str, Any]) -> None:
        sent = {"key": str(uuid.UUID(int=self._dice.getrandbits(128))), **body}
        began = time.monotonic()
        if receipt := self._insist(route, sent):
            seconds = time.monotonic() - began
            self.acknowledged.append(Acknowledged(self.visitor.user.pk, sent, receipt, seconds))
            if self._dice.random() < LOST_RECEIPTS and self._insist(route, sent) != receipt:
                self.problems.append(f"Sending {sent['key']} again gave another receipt.")

    def _insist(self, route: str, body: dict[str, Any]) -> Any:
        while True:
            status, reply = self.visitor.post(f"{self._api}/{route}", json.dumps(body).encode())
            if status == 200:
                return reply
            if status not in (0, 503):
                self.problems.append(f"{route} answered {status}: {reply!r:.200}")
                return None
            time.sleep(0.1)


class Annotator(Member):
    def _work(self) -> None:
        task = (self._insist("tasks/next", {}) or {}).get("task")
        self.idle = task is None
        if task:
            items = task["items"][: self._dice.randint(1, 12)]  # the rest goes back to the queue
            answers = [{"round": item["round"], **self._opinion(task["stage"], item)} for item in items]
            self._submit("answers", {"ticket": task["ticket"], "seconds": 2 * len(items), "answers": answers})

    def _opinion(self, stage: str, item: dict[str, Any]) -> dict[str, Any]:
        if stage in ("boxes", "links"):
            return {stage: item[stage]}
        pose = POSES[item["time"] // 10_000 % len(POSES)]
        if stage == "propose":
            return {"yes": sorted([pose, *self._dice.sample(OTHERS, self._dice.randint(0, 2))])}
        yes = [label for label in item["candidates"] if label == pose or self._dice.random() < 0.6]
        return {"yes": yes, "no": [label for label in item["candidates"] if label not in yes]}


class Reviewer(Member):
    """Changes one person's pose on the timeline, and sometimes undoes that."""

    def __init__(self, visitor: Visitor, movie: Movie, seed: int) -> None:
        super().__init__(visitor, movie.project.slug, seed)
        self.movie, self._seconds = movie, movie.keyframes.count()
        self.poses: dict[int, int] = {}  # by time, what the ground truth must now be

    def _work(self) -> None:
        route, start = f"movies/{self.movie.pk}/edits", self._dice.randrange(self._seconds - 3)
        new, changes = {}, []
        for time_ms in range(start * 1000, (start + 3) * 1000, 1000):
            had = [self.poses[time_ms]] if time_ms in self.poses else []
            new[time_ms] = self._dice.choice([pose for pose in POSES if pose not in had])
            changes.append(
                {"do": "label", "person": 0, "first": time_ms, "add": [new[time_ms]], "remove": had}
            )
        self._submit(route, {"changes": changes})
        if self._dice.random() < UNDONE:
            self._submit(route, {"undo": self.acknowledged[-1].sent["key"]})
        else:
            self.poses |= new
