"""Runs a claimed job's function and records how it ended."""

import logging
import time

from core.errors import BadInput
from jobs.attempts import OUTAGES, Attempt, Superseded, claim
from jobs.disk import FULL_DISK, is_full_disk
from jobs.kinds import QUEUES, kind_named
from jobs.models import Job

logger = logging.getLogger(__name__)


def run(attempt: Attempt) -> None:
    """Raises one of OUTAGES, and records nothing, if the database fails."""
    job = Job.objects.filter(pk=attempt.job_id).first()
    if job is None:
        return
    logger.info("Job %s started. %s", job.pk, job)
    began = time.monotonic()
    try:
        more = kind_named(job.kind).work(attempt, job.subject)
    except Superseded:
        logger.info("Job %s stopped: it was cancelled, deleted or given to another worker.", job.pk)
    except OUTAGES:
        raise
    except Exception as error:
        if is_full_disk(error):
            attempt.fail(FULL_DISK)
        elif isinstance(error, BadInput | OSError):
            attempt.fail(str(error))
        else:
            logger.exception("Job %s met an error.", job.pk)
            attempt.fail(f"{type(error).__name__}: {error}")
    else:
        attempt.finish(bool(more))
        ended = "finished a turn" if more else "finished"
        logger.info("Job %s %s in %.1f s. %s", job.pk, ended, time.monotonic() - began, job)


def run_all_here() -> None:
    """Works through every queue in this process, for callers that have no worker."""
    while attempt := next(filter(None, map(claim, QUEUES)), None):
        run(attempt)
