from collections.abc import Callable

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from frontend.admin.base import CarefulAdmin, ReadOnlyAdmin
from jobs.kinds import cancel, retry
from jobs.models import Job
from pipeline.ingest.progress import ACTIVE, STOPPED


class JobAdmin(ReadOnlyAdmin, CarefulAdmin):
    fields = ["title", "state", "error", "queue", "attempt", "changed"]
    list_display = ["title", "standing", "cause", "queue", "time"]
    list_filter = ["state", "queue"]
    search_fields = ["title"]
    ordering = ["-changed"]
    watched = [Q(state=Job.State.CANCELLED)]
    actions = ["retry_jobs", "cancel_jobs"]

    @admin.display(description="state", ordering="state")
    def standing(self, job: Job) -> str:
        under_way = job.state == Job.State.RUNNING and job.progress
        return f"{job.state}, {job.progress:.0%}" if under_way else job.state

    @admin.display(description="changed (UTC)", ordering="changed")
    def time(self, job: Job) -> str:
        return f"{job.changed:%Y-%m-%d %H:%M:%S}"

    def cause(self, job: Job) -> str:
        return Truncator(job.error).chars(120)

    @admin.action(description="Retry, if failed or cancelled")
    def retry_jobs(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self._apply(request, retry, jobs.filter(state__in=STOPPED), "Jobs queued again")

    @admin.action(description="Cancel, if queued or running")
    def cancel_jobs(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self._apply(request, cancel, jobs.filter(state__in=ACTIVE), "Jobs cancelled until you retry them")

    def _apply(
        self, request: HttpRequest, change: Callable[[Job], None], jobs: QuerySet[Job], said: str
    ) -> None:
        for job in jobs:
            change(job)
        self.message_user(request, f"{said}: {len(jobs)}.")
