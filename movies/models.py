from typing import NewType

from django.db import models

from movies.storage.models import Removal as Removal
from projects.models import Project


class Split(models.TextChoices):
    TRAIN = "train", "training"
    VAL = "val", "validation"
    TEST = "test", "test"


class Movie(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="movies")
    name = models.CharField(max_length=200, help_text="Its video id in exports.")
    file_name = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField(max_length=64, blank=True, help_text="Empty until its video has arrived.")
    split = models.CharField(max_length=5, choices=Split, default=Split.TRAIN)
    group = models.CharField(
        max_length=100, blank=True, help_text="Movies of one group (a subject, a site) share a split."
    )
    columns = models.JSONField(null=True, editable=False, help_text="The user's own, as text by name.")
    interval_ms = models.PositiveIntegerField()
    segment_ms = models.PositiveIntegerField()
    window_start_ms = models.PositiveIntegerField(null=True, blank=True)
    window_end_ms = models.PositiveIntegerField(null=True, blank=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    fps = models.FloatField(default=0)
    duration_ms = models.PositiveIntegerField(null=True, blank=True)
    cut_from_ms = models.PositiveIntegerField(default=0)
    cut_to_ms = models.PositiveIntegerField(default=0)
    fully_cut = models.BooleanField(default=False)
    has_suggestions = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="A model has suggested labels in it."
    )
    suggestions_from = models.CharField(max_length=400, default="", db_default="", editable=False)
    first = models.BooleanField(default=False, db_default=False, editable=False)
    paused = models.BooleanField(default=False, db_default=False, editable=False)
    given_to = models.JSONField(null=True, editable=False, help_text="User ids. Empty means everyone.")
    added = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_movie_per_name"),
            models.UniqueConstraint(
                fields=["project", "sha256"], condition=~models.Q(sha256=""), name="one_movie_per_file"
            ),
            models.CheckConstraint(
                condition=models.Q(has_suggestions=False) | models.Q(split=Split.TRAIN),
                name="suggestions_stay_in_training",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def window(self) -> tuple[int, int] | None:
        if self.window_start_ms is None or self.window_end_ms is None:
            return None
        return self.window_start_ms, self.window_end_ms


# Whatever changes a movie asks for one. Only annotation/movie_lock.py makes one, so mypy demands the lock.
LockedMovie = NewType("LockedMovie", Movie)


class Part(models.Model):
    """About ten seconds of a movie's proxy."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="parts", db_index=False)
    index = models.PositiveIntegerField()
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "index"], name="one_part_per_index")]


class Keyframe(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        FLAGGED = "flagged"
        EXCLUDED = "excluded"

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="keyframes", db_index=False)
    time_ms = models.PositiveIntegerField()
    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    has_still = models.BooleanField(default=False)
    shot_cut = models.BooleanField(default=False, help_text="A cut falls since the keyframe before.")
    proposed = models.BooleanField(default=False)
    checked = models.BooleanField(default=False, help_text="Its boxes are everyone in view, or nobody is.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts the times that it gained a box.")
    linked = models.BooleanField(default=False, help_text="Matched with the keyframe before.")
    links_verified = models.BooleanField(default=False)
    ready = models.BooleanField(default=False, help_text="Its boxes and links are done, and it is open.")
    turn = models.PositiveIntegerField(null=True, help_text="Its place in line, if the assistant chose it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "time_ms"], name="one_keyframe_per_time")]

    def __str__(self) -> str:
        return f"{self.movie} at {self.time_ms / 1000:g} s"
