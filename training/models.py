from django.db import models
from django.dispatch import receiver

from evaluation.models import Score
from jobs.models import Job
from movies.models import Movie, Split
from movies.storage.cleanup import goes_with
from pipeline.models import people_queued
from projects.models import Project
from releases.models import Release
from training.prediction.models import Prediction as Prediction


class Run(models.Model):
    """One training of one model, with what it takes to repeat it."""

    class Kind(models.TextChoices):
        PROPOSER = "proposer", "Proposer: fine-tune Faster R-CNN on confirmed boxes"
        LINKER = "linker", "Linker: train PersonNet on verified links"
        ACTIONS = "actions", "Actions: train a recipe on a release"

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=20, choices=Kind)
    release = models.ForeignKey(Release, models.RESTRICT, related_name="runs", null=True, blank=True)
    recipe = models.CharField(max_length=20, blank=True)
    settings = models.JSONField(default=dict, blank=True, help_text="Empty takes the defaults.")
    seed = models.PositiveIntegerField(default=0)
    code_version = models.CharField(max_length=100, editable=False)
    weights = models.CharField(max_length=300, editable=False, help_text="Set once it has finished.")
    scores = models.JSONField(default=dict, editable=False)
    # Its evaluation on the validation split, with detected and with true boxes. Nothing makes them again.
    score = models.ForeignKey(Score, models.RESTRICT, related_name="runs", null=True, editable=False)
    true_box_score = models.ForeignKey(
        Score, models.RESTRICT, related_name="true_box_runs", null=True, editable=False
    )
    stage = models.CharField(max_length=100, editable=False, default="")
    seconds_left = models.FloatField(null=True, editable=False)
    curves = models.JSONField(default=dict, editable=False, help_text="`loss` and `tuning_map`, by epoch.")
    log = models.TextField(editable=False, default="")
    checkpoint = models.CharField(max_length=300, editable=False, default="", help_text="Until it finishes.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "training run"

    def __str__(self) -> str:
        return f"{self.recipe or self.kind} run {self.pk} of {self.project}"

    @property
    def job(self) -> Job | None:
        return Job.objects.filter(kind="train_model", subject=self.pk).first()

    @property
    def checkpoint_folder(self) -> str:
        return f"checkpoints/{self.pk}"


goes_with(Run, job="train_model", files=lambda run: [run.weights, f"{run.checkpoint_folder}/"])
goes_with(Movie, job="suggest_labels")


@receiver(people_queued)
def _suggest_labels(movie: Movie, **signal: object) -> None:
    if movie.split == Split.TRAIN and movie.project.action_model:
        from training.suggestions import suggest_labels  # which imports these models

        suggest_labels.enqueue(movie)
