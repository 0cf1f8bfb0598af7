"""Simulated annotators who fetch tasks and submit them, each on a thread and a connection of their own."""

import statistics
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from random import Random
from threading import Barrier
from typing import Any

import click

from benchmarks.annotators import MISJUDGED, MISSED
from benchmarks.load.browser import Browser, Failed, Reply
from benchmarks.load.work import team_of
from consensus.models import Truth
from projects.models import Project

ACTION_MS = 6000  # how long a person keeps doing the same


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
    cycles: list[Cycle] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def work(self, over: Callable[[], bool]) -> dict[str, Any]:
        """Everyone works until it is over. Returns the figures."""
        groups = tuple(tuple(g.labels.values_list("number", flat=True)) for g in self.project.groups.all())
        browsers = [Browser(self.url, user) for user in team_of(self.project, self.size)]
        truth = Truth.objects.filter(box__movie=self.project.movies.earliest("pk"))
        labels_before, start = truth.count(), Barrier(self.size + 1)
        with ThreadPoolExecutor(self.size) as pool:
            working = [
                pool.submit(self._annotate, browser, Random(number), groups, start, over)
                for number, browser in enumerate(browsers)
            ]
            start.wait()
            began = time.perf_counter()
            ended = max(each.result() for each in working)
        for error, count in Counter(self.errors).most_common(5):
            click.echo(f"{count} times: {error}", err=True)
        if not self.cycles:
            raise click.ClickException("No cycle succeeded.")
        return self._figures(ended - began) | {"labels_promoted": truth.count() - labels_before}

    def _annotate(
        self, browser: Browser, dice: Random, groups: tuple, start: Barrier, over: Callable[[], bool]
    ) -> float:
        """Like the workspace, holds one task ahead. Returns when the last cycle ended."""
        api, task, ended = f"/api/projects/{self.project.slug}", None, 0.0
        with closing(browser.connection):
            try:
                task = browser.ask(f"{api}/tasks/next", {}).json()["task"]
            except Failed as error:
                self.errors.append(str(error))
            finally:
                start.wait()
            pause = dice.uniform(0, self.pace)
            while True:
                time.sleep(pause)
                if over():
                    return ended
                pause = self.pace * dice.uniform(0.5, 1.5)
                try:
                    fetched = browser.ask(f"{api}/tasks/next", {"holding": [task["id"]] if task else []})
                    current, task = task, fetched.json()["task"]
                    if not current:
                        raise Failed("There was no task.")
                    answers = _answers(current, groups, dice)
                    sent = {"key": str(uuid.uuid4()), "ticket": current["ticket"], "seconds": pause}
                    saved = browser.ask(f"{api}/answers", sent | {"answers": answers})
                    if saved.json()["counted"] != len(answers):
                        raise Failed(saved.json()["message"])
                    self.cycles.append(Cycle(current["stage"], len(answers), (fetched, saved)))
                    ended = time.perf_counter()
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
        }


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
