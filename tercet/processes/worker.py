"""Runs a worker: the lanes of each queue, and the Celery consumer whose messages wake them."""

import itertools
import logging
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import Thread

from core.errors import BadInput
from tercet.processes.startup import start_django, start_models

logger = logging.getLogger(__name__)

SILENT_SECONDS = 30  # a lane that has not reached the database for so long is stuck


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the block. A second one cannot break into the tidying up that follows."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)


def work(
    queues: Sequence[str] = (),
    pulse: Path | None = None,
    dismissal: Connection | None = None,
    gate: Connection | None = None,
) -> None:
    """Until Ctrl-C, SIGTERM, or anything arrives on `dismissal`.

    With a `gate`, it only imports the models' libraries until something arrives there.
    """
    start_django()

    from jobs.kinds import QUEUES
    from jobs.lanes import Lane, lane_count
    from movies.storage.scratch import clear_abandoned_scratch

    queues = queues or QUEUES
    lanes = [Lane(queue, start_django, place) for queue in queues for place in range(lane_count(queue))]
    try:
        with until_stopped():
            if gate and dismissal:
                next(lane for lane in lanes if lane.name == "models").start_child(start_models)
                if dismissal in wait([gate, dismissal]):
                    return
            for lane in lanes:
                lane.start()
            # Apart, so that neither jobs nor stopping ever wait for the broker.
            Thread(target=_listen, args=(queues,), daemon=True).start()
            logger.info("The worker is serving %s.", ", ".join(queues))
            if "models" in queues:
                _warn_of_missing_proposer()
            for second in itertools.count():
                if second % 60 == 0:  # the sweeper may be on another machine
                    clear_abandoned_scratch()
                if not dismissal:
                    time.sleep(1)
                elif dismissal.poll(1):
                    break
                if pulse and all(time.monotonic() - lane.last_contact < SILENT_SECONDS for lane in lanes):
                    pulse.touch()
    finally:
        for lane in lanes:
            lane.stop()
        for lane in lanes:
            if lane.is_alive():
                lane.join()
            lane.drop_child()  # of one that never started


def _warn_of_missing_proposer() -> None:
    """Not an error: projects may have proposers of their own, and the other work does not need one."""
    from django.conf import settings

    from detection.proposals import TRAINED
    from detection.sources import check_proposer

    try:
        if settings.PROPOSER and not settings.PROPOSER.startswith(TRAINED):
            check_proposer(settings.PROPOSER)
    except BadInput as error:
        logger.warning("Check TERCET_PROPOSER. %s", error)


def _listen(queues: Sequence[str]) -> None:
    from tercet.celery import app

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load the whole site
    while True:
        # It reconnects by itself, but logs and returns on other errors.
        app.WorkController(
            queues=queues, pool_cls="solo", without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()
        time.sleep(30)
