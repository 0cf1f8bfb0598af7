"""A lane runs one job at a time. Each queue has its own, so that training never holds up ingest."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from django.db import connection

from core.cores import usable_cores
from core.gpus import has_gpu_driver
from formats.memory import usable_memory
from jobs.attempts import OUTAGES, Attempt, claim, recover_abandoned, subjects_in
from jobs.child import Child, Interrupted
from jobs.messages import alarms

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
HEARTBEAT_SECONDS = 3
IDLE_SECONDS = 900  # how long a loaded model stays in memory without work
MOST_LANES = 4
BYTES_PER_LANE = 4 * 2**30  # its models take under half, and the rest is left to everything else

# What all of this process's lanes are running.
_watched: set[Attempt] = set()


def lane_count(queue: str) -> int:
    """Much of preparing a movie keeps one core busy, so several movies are prepared side by side."""
    if queue not in ("media", "models") or (queue == "models" and has_gpu_driver()):
        return 1  # each lane would put its own models on the GPU
    cores = usable_cores()
    wanted = cores // 4 if queue == "media" else max(cores // 2, min(cores, 2))
    return max(1, min(wanted, MOST_LANES, (usable_memory() or 0) // BYTES_PER_LANE))


class Lane(Thread):
    def __init__(self, queue: str, start_django: Callable[[], None], place: int = 0) -> None:
        """`place` counts the queue's lanes before it. It works while more subjects than that have jobs."""
        super().__init__(name=queue, daemon=True)
        self._queue, self._place = queue, place
        self._start_django = start_django
        self._alarm = Event()
        alarms[queue].append(self._alarm)
        self._stopping = False
        self._child: Child | None = None
        self._last_busy = time.monotonic()
        # An attempt and why it broke off, until the database has been told.
        self._interrupted: tuple[Attempt, str] | None = None
        self.last_contact = float("-inf")  # with the database

    def start_child(self, load: Callable[[], None]) -> None:
        """Before the lane starts, so that its first job finds imported what it needs."""
        self._child = Child(self._queue, load)

    def stop(self) -> None:
        self._stopping = True
        self._alarm.set()

    def run(self) -> None:
        while not self._stopping:
            self._alarm.clear()
            try:
                self._work_through_queue()
            except OUTAGES as error:
                self._reconnect_later(error)
            except Exception:  # the lane must outlive it, or its queue would stand still unnoticed
                logger.exception("The %s queue met an error.", self._queue)
                self.drop_child()
            if time.monotonic() - self._last_busy > IDLE_SECONDS:
                self.drop_child()
            # Waking unasked finds jobs whose message or worker was lost.
            self._alarm.wait(0 if self._stopping else SWEEP_SECONDS)
        self.drop_child()
        connection.close()

    def _work_through_queue(self) -> None:
        connection.close_if_unusable_or_obsolete()
        self._record_interruption()
        recover_abandoned(_watched)
        while not self._stopping:
            needed = not self._place or subjects_in(self._queue) > self._place
            attempt = claim(self._queue) if needed else None
            self.last_contact = time.monotonic()
            if attempt is None:
                return
            _watched.add(attempt)
            try:
                self._watch(attempt)
            except Interrupted as cause:
                self._interrupted = attempt, str(cause)
                self._record_interruption()
            finally:
                _watched.remove(attempt)
                self._last_busy = time.monotonic()

    def _record_interruption(self) -> None:
        if self._interrupted:
            attempt, cause = self._interrupted
            attempt.crashed(cause)
            self._interrupted = None

    def _watch(self, attempt: Attempt) -> None:
        if not (self._child and self._child.is_alive()):
            self.drop_child()
            self._child = Child(self._queue, self._start_django)
        self._child.begin(attempt)
        last_beat = time.monotonic()
        while not self._child.finished(within=0.2):
            if self._stopping:
                self.drop_child()
                attempt.give_back()
                return
            if time.monotonic() - last_beat > HEARTBEAT_SECONDS:
                if self._lost(attempt):
                    # Either it has just finished, or it was cancelled and must be stopped.
                    if not self._child.finished(within=0.2):
                        self.drop_child()
                    return
                last_beat = time.monotonic()

    def _lost(self, attempt: Attempt) -> bool:
        """Renews the lease. The job may carry on through an outage, as each of its writes is checked."""
        try:
            held = attempt.heartbeat()
        except OUTAGES as error:
            self._reconnect_later(error)
            return False
        self.last_contact = time.monotonic()
        return not held

    def _reconnect_later(self, error: Exception) -> None:
        logger.warning("The %s queue is waiting for the database: %s", self._queue, error)
        connection.close()

    def drop_child(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
