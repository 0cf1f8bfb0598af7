"""Runs a Celery worker, and the lanes that its messages wake."""

import signal
from collections.abc import Sequence

from tercet.startup import start_django


def work(queues: Sequence[str] = ()) -> None:
    start_django()

    from jobs.kinds import QUEUES
    from jobs.lanes import Lane
    from tercet.celery import app

    queues = queues or QUEUES
    lanes = [Lane(queue, start_django) for queue in queues]
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        for lane in lanes:
            lane.start()
        app.WorkController(
            queues=queues, pool_cls="solo", without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()
    except KeyboardInterrupt:
        pass
    finally:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        for lane in lanes:
            lane.stop()
        for lane in lanes:
            if lane.is_alive():
                lane.join()
