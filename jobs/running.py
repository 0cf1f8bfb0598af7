"""Runs a claimed job's function and records how it ended."""

import logging

from formats.errors import BadInput
from jobs.attempts import Attempt, Superseded, claim
from jobs.kinds import QUEUES, kind_named
from jobs.models import Job

logger = logging.getLogger(__name__)


def run(attempt: Attempt) -> None:
    job = Job.objects.filter(pk=attempt.job_id).first()
    if job is None:
        return
    try:
        more = kind_named(job.kind).work(attempt, job.subject)
    except Superseded:
        return
    except (BadInput, OSError) as error:
        logger.error("%s failed. %s", job, error)
        attempt.fail(str(error))
    except Exception as error:
        logger.exception("%s failed.", job)
        attempt.fail(f"{type(error).__name__}: {error}")
    else:
        attempt.finish(bool(more))


def run_all_here() -> None:
    """Works through every queue in this process, for callers that have no worker."""
    while attempt := next(filter(None, map(claim, QUEUES)), None):
        run(attempt)
