from django.db import models

from jobs.models import Job
from projects.models import Project


class Run(models.Model):
    """One training of one model, with what it takes to repeat it."""

    class Kind(models.TextChoices):
        PROPOSER = "proposer", "Proposer: fine-tune Faster R-CNN on confirmed boxes"

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=20, choices=Kind)
    settings = models.JSONField(default=dict, blank=True, help_text="Empty takes the defaults.")
    seed = models.PositiveIntegerField(default=0)
    code_version = models.CharField(max_length=100, editable=False)
    weights = models.CharField(max_length=300, editable=False, help_text="Set once it has finished.")
    scores = models.JSONField(default=dict, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "training run"

    def __str__(self) -> str:
        return f"{self.kind} run {self.pk} of {self.project}"

    @property
    def job(self) -> Job | None:
        return Job.objects.filter(kind="train_model", subject=self.pk).first()
