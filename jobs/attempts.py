"""One try at a job: claiming it, holding its lease, and ending it."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection, models, transaction
from django.db.models import Case, F, Value, When
from django.db.models.functions import Now
from django.utils import timezone

from core.downloads import Download
from jobs.models import Job

logger = logging.getLogger(__name__)

# Measured on the database's clock, since workers' clocks may differ.
LEASE = timedelta(seconds=30)
MOST_CRASHES = 3
# The database is down, full or deadlocked: no fault of whatever was asking it.
OUTAGES = (OperationalError, InterfaceError)

# Opens the transaction for a result: `transaction.atomic`, or in a job its attempt's `writing`.
Writing = Callable[[], AbstractContextManager]


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass(frozen=True)
class Attempt:
    job_id: int
    number: int

    def _row(self) -> models.QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number, state=Job.State.RUNNING)

    def _title(self) -> str:
        return str(Job.objects.filter(pk=self.job_id).first())

    def heartbeat(self) -> bool:
        return bool(self._row().update(lease_ends=Now() + LEASE))

    def report(self, progress: float) -> None:
        if not self._row().update(progress=min(progress, 1)):
            raise Superseded

    def show_download(self, download: Download | None) -> None:
        """From the download's own thread, which must leave no connection behind."""
        with suppress(*OUTAGES):
            self._row().update(download=asdict(download) if download else None)
        connection.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that commits only while this attempt still holds the job."""
        with transaction.atomic():
            yield
            # Last, so that every transaction locks a movie before its jobs.
            if not self.heartbeat():
                raise Superseded

    def finish(self, more: bool = False) -> None:
        state = Case(When(again=True, then=Value(Job.State.QUEUED)), default=Value(Job.State.DONE))
        self._row().update(state=Job.State.QUEUED if more else state, crashes=0, changed=timezone.now())

    def fail(self, cause: str) -> None:
        # A cause may quote a file, and hold what no database takes as text.
        cause = cause.replace("\0", "").encode(errors="replace").decode()
        if self._row().update(state=Job.State.FAILED, error=cause, changed=timezone.now()):
            logger.error("Job %s failed. %s. %s", self.job_id, self._title(), cause)

    def give_back(self) -> None:
        self._row().update(state=Job.State.QUEUED, changed=timezone.now())

    def crashed(self, cause: str) -> None:
        forgiven = self._row().filter(crashes__lt=MOST_CRASHES - 1)
        if forgiven.update(state=Job.State.QUEUED, crashes=F("crashes") + 1, changed=timezone.now()):
            logger.warning(
                "Job %s was interrupted, and is queued again. %s. %s", self.job_id, self._title(), cause
            )
        else:
            self.fail(f"It was interrupted {MOST_CRASHES} times. {cause}")


def next_in(queue: str) -> Job | None:
    return Job.objects.filter(state=Job.State.QUEUED, queue=queue).order_by("-priority", "id").first()


def subjects_in(queue: str) -> int:
    """How many have work waiting or under way."""
    unfinished = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], queue=queue)
    return unfinished.values("subject").distinct().count()


def claim(queue: str) -> Attempt | None:
    while job := next_in(queue):
        if attempt := claim_job(job):
            return attempt
    return None


def claim_job(job: Job) -> Attempt | None:
    """None if someone else was first."""
    taken = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED, attempt=job.attempt).update(
        state=Job.State.RUNNING,
        attempt=job.attempt + 1,
        again=False,
        download=None,
        lease_ends=Now() + LEASE,
        changed=timezone.now(),
    )
    return Attempt(job.pk, job.attempt + 1) if taken else None


def recover_abandoned(alive: Collection[Attempt] = ()) -> None:
    """A lease also runs out while a laptop sleeps, so a worker names the attempts that it knows are alive."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    # The clock was set back. A living worker will renew the shortened lease in time.
    if (overlong := running.filter(lease_ends__gt=Now() + LEASE)).exists():
        overlong.update(lease_ends=Now() + LEASE)
    for job in running.filter(lease_ends__lt=Now()):
        if (attempt := Attempt(job.pk, job.attempt)) not in alive:
            attempt.crashed("Its worker died, or lost touch with the database.")
