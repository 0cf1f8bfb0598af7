from django.db import models

from core.downloads import Download


class Job(models.Model):
    """One kind of work on one subject. The row is the truth; Celery carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=60)
    subject = models.BigIntegerField(help_text="The id of the movie, project or run to work on.")
    title = models.CharField(max_length=300)
    queue = models.CharField(max_length=20)
    priority = models.SmallIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    again = models.BooleanField(default=False, help_text="More work arrived while it was running.")
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveSmallIntegerField(default=0)
    lease_ends = models.DateTimeField(null=True, blank=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    download = models.JSONField(null=True, editable=False, help_text="Of the model that it is waiting for.")
    error = models.TextField(blank=True)
    changed = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="one_job_per_subject")]
        indexes = [models.Index(fields=["state", "queue", "-priority", "id"], name="job_order")]

    def __str__(self) -> str:
        return self.title


def download_in(jobs: models.QuerySet[Job]) -> Download | None:
    """The largest. Of several jobs that want one model, all but one wait and count nothing."""
    busy = jobs.filter(state=Job.State.RUNNING, download__isnull=False).values_list("download", flat=True)
    return max((Download(**fields) for fields in busy if fields), key=lambda one: one.total, default=None)
