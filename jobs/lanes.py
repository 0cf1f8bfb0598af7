"""A worker runs one job at a time from each queue, so that training never holds up ingest."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from django.db import Error as DatabaseError
from django.db import connection

from jobs.attempts import Attempt, claim, recover_abandoned
from jobs.child import Child
from jobs.messages import alarms

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
HEARTBEAT_SECONDS = 3
IDLE_SECONDS = 900  # how long a loaded model stays in memory without work

# What all of this process's lanes are running.
_watched: set[Attempt] = set()


class Lane(Thread):
    def __init__(self, queue: str, start_django: Callable[[], None]) -> None:
        super().__init__(name=queue, daemon=True)
        self._queue = queue
        self._start_django = start_django
        self._alarm = alarms[queue] = Event()
        self._stopping = False
        self._child: Child | None = None
        self._last_busy = time.monotonic()

    def stop(self) -> None:
        self._stopping = True
        self._alarm.set()

    def run(self) -> None:
        while not self._stopping:
            self._alarm.clear()
            try:
                recover_abandoned(_watched)
                while not self._stopping and (attempt := claim(self._queue)):
                    self._watch(attempt)
                    self._last_busy = time.monotonic()
            except DatabaseError as error:
                logger.warning("The %s queue is waiting for the database: %s", self._queue, error)
                self._drop_child()
                connection.close()
            if time.monotonic() - self._last_busy > IDLE_SECONDS:
                self._drop_child()
            # Waking unasked is the sweep: it finds jobs whose message or worker was lost.
            self._alarm.wait(0 if self._stopping else SWEEP_SECONDS)
        self._drop_child()
        connection.close()

    def _watch(self, attempt: Attempt) -> None:
        _watched.add(attempt)
        try:
            self._child = self._child or Child(self._queue, self._start_django)
            self._child.begin(attempt)
            last_beat = time.monotonic()
            while not self._child.finished(within=0.2):
                if self._stopping:
                    self._drop_child()
                    attempt.give_back()
                    return
                if time.monotonic() - last_beat > HEARTBEAT_SECONDS:
                    if not attempt.heartbeat():
                        # Either it has just finished, or it was cancelled and must be stopped.
                        if not self._child.finished(within=0.2):
                            self._drop_child()
                        return
                    last_beat = time.monotonic()
        except (EOFError, OSError):
            self._drop_child()
            attempt.crashed()
        finally:
            _watched.remove(attempt)

    def _drop_child(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
