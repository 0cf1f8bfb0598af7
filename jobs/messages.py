"""The Celery side of jobs. A message only wakes a worker, so losing or repeating one does no harm."""

import logging
from threading import Event

from celery import shared_task
from django.db import close_old_connections, transaction
from kombu.exceptions import OperationalError

from jobs.models import Job

logger = logging.getLogger(__name__)

# One per queue that this process serves.
alarms: dict[str, Event] = {}


def announce(job: Job) -> None:
    def send() -> None:
        try:
            wake.apply_async((job.pk,), queue=job.queue)
        except (OperationalError, OSError) as error:
            logger.warning("Could not announce a job; the sweeper will find it: %s", error)

    transaction.on_commit(send)


@shared_task(name="wake")
def wake(job_id: int) -> None:
    close_old_connections()
    for queue in Job.objects.filter(pk=job_id).values_list("queue", flat=True):
        alarms[queue].set()
