"""Runs `tercet` commands as real processes, and notes what each cost."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.doors import metered
from benchmarks.doors.timings import Baseline, Timing, Timings
from tests.support.harness import running, wait_until

TERCET = [sys.executable, "-m", "tercet"]


def metered_environment(folder: Path) -> dict[str, str]:
    return {
        "DJANGO_SETTINGS_MODULE": metered.__name__,
        "PYTHONPATH": str(Path(__file__).parents[2]),
        metered.COUNT_FILE: str(folder / "count"),
    }


@dataclass(frozen=True)
class Shell:
    folder: Path
    timings: Timings

    def run(self, line: str, baseline: Baseline | None, typed: str = "", **variables: str) -> None:
        count = self.folder / "count"
        count.write_text("0")
        began, cpu_s = time.perf_counter(), _children_cpu_s()
        done = subprocess.run(
            [*TERCET, *shlex.split(line)],
            cwd=self.folder,
            env=os.environ | metered_environment(self.folder) | variables,
            input=typed,
            text=True,
            capture_output=True,
            start_new_session=True,  # or a password would be read from the terminal
        )
        if done.returncode:
            raise click.ClickException(f"tercet {line} failed: {done.stderr[-2000:]}")
        wall_s, queries = time.perf_counter() - began, int(count.read_text())
        self.timings.doors[f"tercet {line}"] = Timing(wall_s, _children_cpu_s() - cpu_s, queries, baseline)

    def serve(self, command: str, baseline: Baseline, *arguments: Path, **variables: str) -> None:
        with (
            self._until_ready(command, baseline) as ready,
            running(command, *arguments, env=variables) as site,
        ):
            if command == "start":
                site.admin_link()  # printed once the worker has been started too
            ready.append(time.perf_counter())

    def work(self, baseline: Baseline) -> None:
        pulse = self.folder / "pulse"
        with (
            self._until_ready("worker", baseline) as ready,
            subprocess.Popen([*TERCET, "worker", "--pulse", pulse], stderr=subprocess.DEVNULL) as worker,
        ):
            try:
                wait_until(pulse.exists, "the worker", 120, every=0.01)
                ready.append(time.perf_counter())
            finally:
                worker.send_signal(signal.SIGINT)

    @contextmanager
    def _until_ready(self, command: str, baseline: Baseline) -> Iterator[list[float]]:
        """The block notes when the command is ready, and stops it. CPU time includes the stopping."""
        began, cpu_s, ready = time.perf_counter(), _children_cpu_s(), []
        yield ready
        cost = Timing(ready[0] - began, _children_cpu_s() - cpu_s, None, baseline)
        self.timings.doors[f"tercet {command} (until ready)"] = cost


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
