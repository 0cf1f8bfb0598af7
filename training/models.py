from django.db import models
from django.dispatch import receiver

from assistant.models import outside_models_wanted
from evaluation.models import Score
from jobs.models import Job
from movies.files import folder_name
from movies.models import Movie, Split
from movies.storage.cleanup import goes_with
from pipeline.models import detections_sought, people_queued, teacher_wanted
from projects.models import Project
from releases.models import Release
from timeline.models import Search
from training.prediction.names import THRESHOLD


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
goes_with(Movie, job="describe_movie")
goes_with(Project, job="run_assistant")
goes_with(Project, job="teach_proposer")
goes_with(Search, job="find_similar")


@receiver(teacher_wanted)
def _call_teacher(project: Project, **_: object) -> None:
    from training.proposer.teaching import teach_proposer  # which imports these models

    teach_proposer.enqueue(project)


@receiver(people_queued)
def _suggest_labels(movie: Movie, **signal: object) -> None:
    if movie.split == Split.TRAIN and movie.project.action_model:
        from training.suggestions import suggest_labels  # which imports these models

        suggest_labels.enqueue(movie)


class Push(models.Model):
    """An outside model's detections. Of those that have finished, only one has each name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pushes")
    name = models.CharField(max_length=100, help_text="The model's. It replaces an earlier one of that name.")
    threshold = models.FloatField(
        default=THRESHOLD,
        help_text="The least score that counts. Weaker people and labels are kept.",
    )
    movie = models.CharField(
        max_length=200, blank=True, help_text="Only if the file is for one movie, and does not name it."
    )
    add = models.BooleanField(
        "keep this model's other movies", default=False, help_text="Replace only those that the file has."
    )
    file_name = models.CharField(max_length=255)
    corrections = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)

    finished = models.DateTimeField(null=True)
    notes = models.JSONField(default=list)

    class Meta:
        verbose_name = "pushed model"

    def __str__(self) -> str:
        return self.name

    @property
    def upload_name(self) -> str:
        """In the media storage, until it has been read."""
        return f"pushes/{self.pk}"

    @property
    def shown(self) -> "models.QuerySet[Prediction]":
        return self.predictions.exclude(finished=None)


goes_with(Push, job="read_push", files=lambda push: [push.upload_name])


@receiver(detections_sought)
def _has_pushes(project: Project, **signal: object) -> bool:
    from training.pushed.tasks import pushes_of  # which imports these models

    return pushes_of(project).exclude(state="failed").exists()


@receiver(outside_models_wanted)
def _pushed_models(project: Project, **signal: object) -> object:
    from training.pushed.opinions import outside_models  # which imports these models

    return outside_models(project)


class Prediction(models.Model):
    """What one model made of one movie: a run's, or one whose detections were pushed."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions", db_index=False, null=True)
    push = models.ForeignKey(Push, models.CASCADE, related_name="predictions", null=True)
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="predictions")
    threshold = models.FloatField(help_text="The least score at which a label is drawn, and is in a tube.")
    created = models.DateTimeField(auto_now_add=True)

    finished = models.DateTimeField(null=True)
    summary = models.JSONField(default=dict)
    sizes = models.JSONField(default=dict, help_text="Of each file, in bytes.")
    withheld_ms = models.JSONField(default=list, help_text="The keyframes that the video leaves blank.")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["run", "movie"], name="one_prediction_per_movie")]

    def __str__(self) -> str:
        return f"{self.movie} with " + (f"run {self.run_id}" if self.run_id else str(self.push))

    @property
    def folder(self) -> str:
        """In the media storage."""
        return f"{folder_name(self.movie_id)}/predictions/{self.pk}"


goes_with(Prediction, job="predict_movie", files=lambda prediction: [f"{prediction.folder}/"])
