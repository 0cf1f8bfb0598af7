import logging
from typing import TYPE_CHECKING

from django.db import models

from core.gpus import has_gpu_driver
from movies.models import Keyframe, Movie

Corners = tuple[float, float, float, float]

if TYPE_CHECKING:
    from detection.hardware import Choice

logger = logging.getLogger(__name__)


class BoxQuerySet(models.QuerySet["Box"]):
    def present(self) -> "BoxQuerySet":
        return self.filter(removed="")


class Box(models.Model):
    """A person on a keyframe, normalised to the upright picture. Removing a box keeps its row."""

    class Origin(models.TextChoices):
        PROPOSER = "proposer"
        ANNOTATOR = "annotator"
        IMPORT = "import"
        SCENE = "scene"  # the whole picture, in a whole-scene project

    class Removal(models.TextChoices):
        EDIT = "edit", "by an annotator"
        CONSENSUS = "consensus", "as not a person"

    keyframe = models.ForeignKey(Keyframe, models.CASCADE, related_name="boxes")
    # Repeated from the keyframe, so that a tracklet is one range of one index.
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="boxes", db_index=False)
    time_ms = models.PositiveIntegerField()
    x1 = models.FloatField()
    y1 = models.FloatField()
    x2 = models.FloatField()
    y2 = models.FloatField()
    origin = models.CharField(max_length=10, choices=Origin)
    model = models.CharField(max_length=300, blank=True, help_text="The proposer that made it.")
    score = models.FloatField(null=True, blank=True)
    confirmed = models.BooleanField(default=False)
    removed = models.CharField(max_length=10, choices=Removal, blank=True)
    revision = models.PositiveIntegerField(default=0)
    first_confirmed = models.JSONField(null=True, blank=True, help_text="Its corners before any nudge.")
    person = models.BigIntegerField(help_text="Its tracklet, unique within the movie.")
    link_score = models.FloatField(null=True, blank=True, help_text="Set if linked to the keyframe before.")
    link_verified = models.BooleanField(default=False)
    joined_ms = models.PositiveIntegerField(
        null=True, blank=True, help_text="The time of the earlier box that it was joined to, across a gap."
    )

    objects = BoxQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "boxes"
        indexes = [models.Index(fields=["movie", "person", "time_ms"], name="box_tracklet")]

    @property
    def corners(self) -> Corners:
        return self.x1, self.y1, self.x2, self.y2


class Individual(models.Model):
    """The name of a person id, whose tracklets never overlap in time. Without a name, it goes by the id."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="individuals", db_index=False)
    person = models.BigIntegerField()
    name = models.CharField(max_length=100)
    time_ms = models.PositiveIntegerField(default=0, db_default=0, help_text="It stays with the nearest box.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["movie", "person"], name="one_name_per_individual"),
            models.UniqueConstraint(fields=["movie", "name"], name="one_individual_per_name"),
        ]

    def __str__(self) -> str:
        return self.name


class Threshold(models.Model):
    """The least score at which a proposer's candidates became boxes in one movie."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="thresholds", db_index=False)
    model = models.CharField(max_length=300)
    value = models.FloatField()
    default = models.FloatField(help_text="The model's own, before calibration.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "model"], name="one_threshold_per_model")]


class Candidates(models.Model):
    """All that the proposer saw on a keyframe, under its threshold too, before any mending."""

    keyframe = models.OneToOneField(Keyframe, models.CASCADE, primary_key=True, related_name="candidates")
    threshold = models.ForeignKey(Threshold, models.CASCADE)
    boxes = models.JSONField(help_text="Rows of corners and score, best first.")


class Device(models.Model):
    """What one kind of work last ran on, for the pages and commands that cannot ask torch."""

    class Work(models.TextChoices):
        PROPOSING = "proposing"
        TRAINING = "training"

    CPU = "CPU"

    work = models.CharField(max_length=20, choices=Work, unique=True)
    name = models.TextField()
    note = models.TextField(blank=True, help_text="Why a GPU was not used.")
    used = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.get_work_display()} uses the {self.name}. {self.note}".rstrip()


def unused_person(movie: Movie) -> int:
    """This id and every higher one are free."""
    highest = movie.boxes.aggregate(highest=models.Max("person"))["highest"]
    return 0 if highest is None else highest + 1


def record_device(work: Device.Work, choice: "Choice") -> Device:
    device, _ = Device.objects.update_or_create(
        work=work, defaults={"name": choice.name, "note": choice.note}
    )
    logger.log(logging.WARNING if choice.note else logging.INFO, "%s", device)
    return device


def gpu_expected() -> bool:
    """The driver is the sign of a GPU, unless the last model to run could not use one."""
    latest = Device.objects.order_by("used").last()
    return has_gpu_driver() and not (latest and latest.name == Device.CPU)
