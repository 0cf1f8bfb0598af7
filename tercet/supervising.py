"""Runs the site and a worker side by side, and stops them together."""

import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait

from formats.errors import BadInput
from jobs.child import exit_with_parent
from tercet.serving import serve
from tercet.startup import start_django
from tercet.working import work


class Running:
    def __init__(self, host: str, port: int) -> None:
        self._address = ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
        context = multiprocessing.get_context("spawn")
        self._gates, self._processes = [], []
        for name, job in (("site", partial(serve, host, port)), ("worker", work)):
            theirs, ours = context.Pipe(duplex=False)
            self._gates.append(ours)
            self._processes.append(context.Process(name=name, target=_run, args=(job, theirs)))
            self._processes[-1].start()

    def begin(self) -> None:
        """Until now the two have only been loading, while the database was brought up to date."""
        for gate in self._gates:
            gate.send(True)

    def wait_for_site(self) -> None:
        while True:
            with suppress(OSError), socket.create_connection(self._address, timeout=1):
                return
            self.wait(0.02)

    def wait(self, seconds: float | None = None) -> None:
        ended = wait([process.sentinel for process in self._processes], seconds)
        for process in self._processes:
            if process.sentinel in ended:
                raise BadInput(f"The {process.name} stopped unexpectedly.")

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
        deadline = time.monotonic() + 10
        for process in self._processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()


@contextmanager
def site_and_worker(host: str, port: int) -> Iterator[Running]:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    running = Running(host, port)
    try:
        with suppress(KeyboardInterrupt):
            yield running
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        running.stop()


def _run(job: Callable[[], None], gate: Connection) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C then reaches only the supervisor, which stops things in order
    exit_with_parent()
    start_django()
    gate.recv()
    job()
