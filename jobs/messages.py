"""The Celery side of jobs. A message only wakes a worker, so losing or repeating one does no harm."""

import logging
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from celery import Task, shared_task
from django.db import transaction

from jobs.models import Job

logger = logging.getLogger(__name__)

# By queue, one for each of this process's lanes.
alarms: dict[str, list[Event]] = defaultdict(list)

# Messages leave from another thread, so that nobody's save waits for a broker that is down or hung.
_sender = ThreadPoolExecutor(1, "announcer")
_unsent: set[str] = set()


def announce(job: Job) -> None:
    transaction.on_commit(lambda: _send_soon(job.pk, job.queue))


def _send_soon(job_id: int, queue: str) -> None:
    if queue not in _unsent:  # a woken worker empties the queue, so one waiting message is enough
        _unsent.add(queue)
        _sender.submit(_send, job_id, queue)


def _send(job_id: int, queue: str) -> None:
    _unsent.discard(queue)
    try:
        wake.apply_async((job_id,), queue=queue)
    except Exception as error:  # each transport raises kinds of its own
        logger.warning("Could not announce job %s; a worker will find it by itself: %s", job_id, error)


@shared_task(name="wake", bind=True)
def wake(task: Task, job_id: int) -> None:
    for alarm in alarms[task.request.delivery_info["routing_key"]]:
        alarm.set()
