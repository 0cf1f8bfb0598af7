"""Runs the site and a worker side by side, and stops them together."""

import importlib
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from core.errors import BadInput
from jobs.child import exit_with_parent
from tercet.processes.web import serve
from tercet.processes.worker import until_stopped, work

SPAWN = multiprocessing.get_context("spawn")


class Running:
    def __init__(self, host: str, port: int, has_videos: bool) -> None:
        self._address = ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        self._processes: list[BaseProcess] = []
        theirs, self._gate = SPAWN.Pipe(duplex=False)
        self._dismissal, self._dismiss = SPAWN.Pipe(duplex=False)
        self._start("site", partial(_serve_when_told, host, port, theirs))
        self._worker_gate: Connection | None = None
        if has_videos:  # torch then loads while the database is brought up to date
            theirs, self._worker_gate = SPAWN.Pipe(duplex=False)
            self._start("worker", partial(work, dismissal=self._dismissal, gate=theirs))

    def _start(self, name: str, job: Callable[[], None]) -> None:
        process = SPAWN.Process(name=name, target=_run, args=(job,))
        process.start()
        self._processes.append(process)  # only now: one that Ctrl-C caught half started cannot be stopped

    def open_site(self) -> None:
        """Until now it has only been loading, while the database was brought up to date."""
        self._gate.send(True)

    def start_worker(self) -> None:
        """Waits for the site first, so that the two do not compete for the first page."""
        while True:
            with suppress(OSError), closing(HTTPConnection(*self._address)) as site:
                site.request("GET", "/healthz", headers={"Host": "localhost"})
                site.getresponse()
                break
            self.wait(0.02)
        if self._worker_gate:
            self._worker_gate.send(True)
        else:
            self._start("worker", partial(work, dismissal=self._dismissal))

    def keep_house(self) -> None:
        """Does the sweeper's housekeeping until something stops. The worker recovers its own jobs."""
        from django.db import close_old_connections

        from tercet.processes.sweeper import HOUSEKEEPING_SECONDS, keep_house

        while True:
            close_old_connections()
            keep_house()
            self.wait(HOUSEKEEPING_SECONDS)

    def wait(self, seconds: float) -> None:
        ended = wait([process.sentinel for process in self._processes], seconds)
        for process in self._processes:
            if process.sentinel in ended:
                raise BadInput(f"The {process.name} stopped unexpectedly.")

    def stop(self) -> None:
        # The worker is asked, to give its jobs back first: on Windows, `terminate` kills outright.
        self._dismiss.send(True)
        self._processes[0].terminate()
        deadline = time.monotonic() + 10
        for process in self._processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()


@contextmanager
def site_and_worker(host: str, port: int, has_videos: bool) -> Iterator[Running]:
    importlib.import_module("tercet.settings")  # first, or each process would report a bad one
    running = Running(host, port, has_videos)
    try:
        with until_stopped():
            yield running
    finally:
        running.stop()


def _run(job: Callable[[], None]) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C then reaches only the supervisor, which stops things in order
    exit_with_parent()
    job()


def _serve_when_told(host: str, port: int, gate: Connection) -> None:
    for module in ("tercet.wsgi", "tercet.urls", "granian"):
        importlib.import_module(module)
    gate.recv()
    serve(host, port)
