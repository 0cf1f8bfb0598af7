"""Simulated annotators who fetch tasks and submit them, each on a thread of their own."""

import statistics
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from random import Random
from threading import Barrier
from typing import Any

import click
from django.contrib.auth.models import User

from benchmarks.load.browser import Browser, Failed, Reply
from benchmarks.load.work import team_of
from consensus.models import Truth
from projects.models import Project

ACTION_MS = 6000  # how long a person keeps doing the same
MISSED, MISJUDGED = 0.15, 0.05  # of labels, when proposing and when verifying
CHECK_S = 5  # as in the workspace's checker.js


@dataclass(frozen=True)
class Cycle:
    stage: str
    answers: int
    replies: tuple[Reply, Reply]

    def total(self, cost: str) -> float:
        return sum(getattr(reply, cost) for reply in self.replies)


@dataclass
class Crowd:
    project: Project
    url: str
    size: int
    pace: float
    as_workspace: bool = False
    cycles: list[Cycle] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    replies: dict[str, list[Reply]] = field(default_factory=lambda: defaultdict(list))  # by kind of request

    def work(self, over: Callable[[], bool]) -> dict[str, Any]:
        """Everyone works until it is over. Returns the figures."""
        groups = tuple(tuple(g.labels.values_list("number", flat=True)) for g in self.project.groups.all())
        kind, users = WorkspaceAnnotator if self.as_workspace else Annotator, team_of(self.project, self.size)
        team = [kind(self, user, Random(number), groups) for number, user in enumerate(users)]
        truth = Truth.objects.filter(box__movie=self.project.movies.earliest("pk"))
        labels_before, start = truth.count(), Barrier(self.size + 1)
        with ThreadPoolExecutor(self.size) as pool:
            working = [pool.submit(self._annotate, annotator, start, over) for annotator in team]
            start.wait()
            began, cpu_began = time.perf_counter(), time.process_time()
            ended = max(each.result() for each in working)
        cpu_s = time.process_time() - cpu_began
        for error, count in Counter(self.errors).most_common(5):
            click.echo(f"{count} times: {error}", err=True)
        if not self.cycles:
            raise click.ClickException("No cycle succeeded.")
        return self._figures(ended - began) | {
            "client_cpu_ms_per_cycle": round(1000 * cpu_s / len(self.cycles), 2),
            "labels_promoted": truth.count() - labels_before,
        }

    def _annotate(self, annotator: "Annotator", start: Barrier, over: Callable[[], bool]) -> float:
        """Returns when their last cycle ended."""
        ended = 0.0
        with closing(annotator):
            try:
                with self.noting_errors():
                    annotator.begin()
            finally:
                start.wait()
            pause = annotator.dice.uniform(0, self.pace)
            while True:
                annotator.spend(pause)
                if over():
                    return ended
                with self.noting_errors():
                    self.cycles.append(annotator.cycle(pause))
                    ended = time.perf_counter()
                pause = self.pace * annotator.dice.uniform(0.5, 1.5)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Failed as error:
            self.errors.append(str(error))

    def _figures(self, seconds: float) -> dict[str, Any]:
        def mean(cost: str, scale: int = 1) -> float:
            return round(scale * statistics.fmean(cycle.total(cost) for cycle in self.cycles), 2)

        waits = sorted(round(1000 * cycle.total("seconds"), 1) for cycle in self.cycles)
        return {
            "cycles_per_second": round(len(self.cycles) / seconds, 1),
            "p95_ms": waits[int(0.95 * len(waits))],
            "queries_per_cycle": mean("statements"),
            "errors": len(self.errors),
            "cycles": len(self.cycles),
            "verify_cycles": sum(cycle.stage == "verify" for cycle in self.cycles),
            "answers_per_cycle": round(statistics.fmean(cycle.answers for cycle in self.cycles), 1),
            "median_ms": waits[len(waits) // 2],
            "slowest_ms": waits[-1],
            "server_cpu_ms_per_cycle": mean("cpu_s", 1000),
            "transaction_ms_per_cycle": mean("transaction_s", 1000),
        } | {
            f"{kind}_{name}": value
            for kind, replies in self.replies.items()
            for name, value in _request_figures(replies, seconds).items()
        }


def _request_figures(replies: list[Reply], seconds: float) -> dict[str, float]:
    waits = sorted(reply.seconds for reply in replies)
    return {
        "requests_per_second": round(len(replies) / seconds, 1),
        "p95_ms": round(1000 * waits[int(0.95 * len(waits))], 1),
        "server_cpu_ms": round(1000 * statistics.fmean(reply.cpu_s for reply in replies), 2),
    }


class Annotator:
    """Holds a task ahead of the one that they answer."""

    def __init__(self, crowd: Crowd, user: User, dice: Random, groups: tuple) -> None:
        self.crowd, self.dice, self.groups = crowd, dice, groups
        self.browser = Browser(crowd.url, user)
        self.hand: list[dict[str, Any]] = []

    def begin(self) -> None:
        self._fetch()

    def spend(self, seconds: float) -> None:
        time.sleep(seconds)

    def cycle(self, seconds: float) -> Cycle:
        answerable = bool(self.hand)
        fetched = self._fetch()
        if not answerable:
            raise Failed("There was no task.")
        task = self.hand.pop(0)
        answers = _answers(task, self.groups, self.dice)
        sent = {"key": str(uuid.uuid4()), "ticket": task["ticket"], "seconds": seconds, "answers": answers}
        saved = self._ask("answers", sent)
        if saved.json()["counted"] != len(answers):
            raise Failed(saved.json()["message"])
        self.crowd.replies["task"].append(fetched)
        self.crowd.replies["save"].append(saved)
        return Cycle(task["stage"], len(answers), (fetched, saved))

    def close(self) -> None:
        self.browser.close()

    def _fetch(self) -> Reply:
        reply = self._ask("tasks/next", {"holding": [task["id"] for task in self.hand]})
        if task := reply.json()["task"]:
            self.hand.append(task)
        return reply

    def _ask(self, route: str, sent: dict[str, Any]) -> Reply:
        return self.browser.ask(f"/api/projects/{self.crowd.project.slug}/{route}", sent)


class WorkspaceAnnotator(Annotator):
    """Also asks for all else that the workspace does: each task's footage, and checks of the two in hand."""

    def begin(self) -> None:
        self.downloads = ThreadPoolExecutor(2)  # for the clip and for the stills
        self.next_check = 0.0
        self._fetch()
        self._fetch()

    def spend(self, seconds: float) -> None:
        now = time.perf_counter()
        end, self.next_check = now + seconds, self.next_check or now + self.dice.uniform(0, CHECK_S)
        while self.next_check < end:
            _sleep_until(self.next_check)
            self._check()
        _sleep_until(end)

    def cycle(self, seconds: float) -> Cycle:
        cycle = super().cycle(seconds)
        for task in self.hand[1:]:
            self.downloads.submit(self._download, "clip", task["clip"]["url"])
            self.downloads.submit(self._download_stills, task)
        self._check()
        return cycle

    def close(self) -> None:
        self.downloads.shutdown()
        super().close()

    def _download_stills(self, task: dict[str, Any]) -> None:
        """As media.js does for a task that is fetched ahead."""
        first, last = task["items"][0], task["items"][-1]
        together = f"/media/movies/{task['movie']['id']}/stills/{first['time']}-{last['time'] + 1}"
        self._download("stills", first["still"] if first is last else together)

    def _download(self, kind: str, path: str) -> None:
        with self.crowd.noting_errors():
            self.crowd.replies[kind].append(self.browser.download(path))

    def _check(self) -> None:
        """As checker.js does."""
        self.next_check = time.perf_counter() + CHECK_S
        with self.crowd.noting_errors():
            reply = self._ask("tasks/unchanged", {"tickets": [task["ticket"] for task in self.hand]})
            self.crowd.replies["check"].append(reply)
            for task, unchanged in zip(self.hand, reply.json()["unchanged"], strict=True):
                if not unchanged:
                    self._check_fully(task)

    def _check_fully(self, task: dict[str, Any]) -> None:
        reply = self._ask("tasks/check", {"ticket": task["ticket"], "corrects": None, "rounds": None})
        if reply.json()["tasks"] is not None:
            raise Failed("A task in hand was said to be out of date.")
        self.crowd.replies["full_check"].append(reply)


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.perf_counter(), 0))


def _answers(task: dict[str, Any], groups: tuple, dice: Random) -> list[dict[str, Any]]:
    """A mistake lasts as long as the action does, since answers carry over."""
    errs = cache(lambda action, label, rate: dice.random() < rate)
    answers = []
    for item in task["items"]:
        action = item["time"] // ACTION_MS
        pose, *others = true = _true_labels(groups, task["person"], action)
        if task["stage"] == "propose":
            seen = [label for label in others if not errs(action, label, MISSED)]
            body = {"yes": [pose, *seen], "other": False, "note": ""}
        else:
            asked = item["candidates"]
            yes = [label for label in asked if (label in true) != errs(action, label, MISJUDGED)]
            body = {"yes": yes, "no": [label for label in asked if label not in yes]}
        answers.append({"round": item["round"], **body})
    return answers


@cache
def _true_labels(groups: tuple, person: int, action: int) -> list[int]:
    """One from each group."""
    return list(map(Random(f"{person} {action}").choice, groups))
