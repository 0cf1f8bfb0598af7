"""Declaring a kind of job, and queueing one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import signature

from django.db import models, transaction
from django.db.models import Case, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from jobs.attempts import Attempt
from jobs.messages import announce
from jobs.models import Job

QUEUES = ("media", "models", "labels", "training")

Work = Callable[[Attempt, int], bool | None]
_kinds: dict[str, "JobKind"] = {}


@dataclass(frozen=True)
class JobKind:
    name: str
    title: str
    queue: str
    priority: int
    work: Work

    @property
    def subject(self) -> str:
        """What it works on, such as "movie", from its function's `movie_id`."""
        return list(signature(self.work).parameters)[1].removesuffix("_id")

    def enqueue(self, subject: models.Model) -> Job:
        """Makes sure that the work runs once more from now, unless someone cancelled it."""
        with transaction.atomic():
            job, created = Job.objects.select_for_update().get_or_create(
                kind=self.name, subject=subject.pk, defaults=self._fields(subject)
            )
            if created:
                announce(job)
            elif job.state == Job.State.RUNNING:
                Job.objects.filter(pk=job.pk).update(again=True)
            elif job.state in (Job.State.DONE, Job.State.FAILED):
                retry(job)
            return job

    def restart_all(self, subjects: Iterable[models.Model]) -> None:
        """Makes sure that the work runs once more on each, even if cancelled, in a few statements for all."""
        by_id = {subject.pk: subject for subject in subjects}
        jobs = self.jobs().filter(subject__in=by_id)
        with transaction.atomic():
            missing = sorted(by_id.keys() - set(jobs.values_list("subject", flat=True)))
            new = (Job(kind=self.name, subject=pk, **self._fields(by_id[pk])) for pk in missing)
            Job.objects.bulk_create(new, ignore_conflicts=True)
            # Everyone locks jobs in one order.
            if list(jobs.select_for_update().order_by("subject").values_list("pk")):
                jobs.filter(state=Job.State.RUNNING).update(again=True)
                _queue_again(jobs)
                announce(jobs[0])

    def _fields(self, subject: models.Model) -> dict[str, str | int]:
        return {"title": f"{self.title}: {subject}"[:300], "queue": self.queue, "priority": self.priority}

    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(kind=self.name)

    def with_state(self, subjects: models.QuerySet, working: str, done: str) -> models.QuerySet:
        """Adds `error`, and `state`: `done` once the field of that name is set, else `working` or failed."""
        stopped = self.jobs().filter(
            subject=OuterRef("pk"), state__in=[Job.State.FAILED, Job.State.CANCELLED]
        )
        return subjects.annotate(cause=Subquery(stopped.values("error"))).annotate(
            error=Coalesce("cause", Value(""), output_field=models.TextField()),
            state=Case(
                When(Q((f"{done}__isnull", False)), then=Value(done)),
                When(cause__isnull=False, then=Value("failed")),
                default=Value(working),
            ),
        )


def job_kind(title: str, *, queue: str, priority: int = 0) -> Callable[[Work], JobKind]:
    """Declares a job in an app's `tasks.py`.

    The function gets the attempt and the subject's id. It may be killed and run again at any point.
    Returning True means "there is more": it queues again, behind anything of higher priority.
    """

    def register(work: Work) -> JobKind:
        _kinds[work.__name__] = JobKind(work.__name__, title, queue, priority, work)
        return _kinds[work.__name__]

    return register


def all_kinds() -> dict[str, JobKind]:
    autodiscover_modules("tasks")
    return _kinds


def kind_named(name: str) -> JobKind:
    return all_kinds()[name]


def retry(job: Job) -> None:
    if _queue_again(Job.objects.filter(pk=job.pk)):
        announce(job)


def _queue_again(jobs: models.QuerySet[Job]) -> int:
    idle = jobs.exclude(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return idle.update(state=Job.State.QUEUED, error="", crashes=0, changed=timezone.now())


def cancel(job: Job) -> None:
    """A running job's process is stopped at its next heartbeat, and can write nothing before that."""
    active = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    active.update(state=Job.State.CANCELLED, changed=timezone.now())
