import uuid

from django.conf import settings
from django.db import models

from movies.models import Movie, Split
from projects.models import Label, Project


class Revisit(models.Model):
    """A label that has yet to be added as a candidate on a movie's earlier work."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="revisits")
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")


class Upload(models.Model):
    """A video on its way in. The row outlives its bytes, so that finishing twice gives the same movie."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    file_name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    fingerprint = models.CharField(
        max_length=100,
        blank=True,
        help_text="Any text that identifies the file's contents. With the same again, the upload resumes.",
    )
    split = models.CharField(max_length=5, choices=Split, blank=True)
    group = models.CharField(max_length=100, blank=True)
    window = models.CharField(max_length=50, blank=True, help_text="As in 15:00-30:00.")
    received = models.PositiveBigIntegerField(default=0, help_text="Bytes that are safely on disk.")
    movie = models.ForeignKey(Movie, models.CASCADE, null=True, related_name="+")
    changed = models.DateTimeField(auto_now=True)
