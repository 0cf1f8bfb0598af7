"""The process in which a queue's jobs run. Stopping it frees a model's memory at once."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobs.attempts import Attempt

# Annotators' requests come before any job. Cutting runs far ahead of the models, so it gives way to them.
NICENESS = {"models": 3, "labels": 3, "media": 12, "training": 19}


class Interrupted(Exception):
    """The attempt ended without recording how."""


class Child:
    def __init__(self, queue: str, start_django: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(queue, start_django, theirs))
        self._process.start()
        theirs.close()

    def begin(self, attempt: "Attempt") -> None:
        with suppress(OSError):  # `finished` will say that it died
            self._pipe.send(attempt)

    def finished(self, within: float) -> bool:
        """Raises Interrupted if the process has died, or lost the database."""
        try:
            if not self._pipe.poll(within):
                return False
            if outage := self._pipe.recv():
                raise Interrupted(outage)
        except (EOFError, OSError):
            self.stop()
            raise Interrupted("Its process died, perhaps for lack of memory.") from None
        return True

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(queue: str, start_django: Callable[[], None], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the worker gives the job back first
    give_way(queue)
    exit_with_parent()
    start_django()

    from django.db import close_old_connections
    from tqdm import tqdm

    from core.downloads import show_downloads_with
    from jobs.attempts import OUTAGES
    from jobs.runner import run

    # Libraries' progress bars would make a semaphore, which killing this process leaks with a warning.
    tqdm.set_lock(threading.RLock())
    while True:
        try:
            attempt = pipe.recv()
        except EOFError:
            return
        close_old_connections()
        show_downloads_with(attempt.show_download)
        try:
            run(attempt)
        except OUTAGES as error:
            pipe.send(f"The database failed: {error}")
        else:
            pipe.send("")


def give_way(queue: str) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS[queue])


def exit_with_parent() -> None:
    """Leaves nothing running behind a parent that was killed outright."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
