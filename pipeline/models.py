import shutil
import uuid
from pathlib import Path

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import Signal, receiver

from movies.files import folder_name
from movies.models import Movie, Split
from movies.storage.cleanup import goes_with
from projects.models import Label, Project

UPLOADS = "uploads"

# Sent with a `movie` in which people await labels, and no model has looked at them.
people_queued = Signal()
# Sent with a `project` whose boxes people draw, when a proposer may have more to learn from them.
teacher_wanted = Signal()
# Sent with an assisted `project`, a `user_id` and a `movie` or None, before their next task is chosen.
# The receiver says whether there is work for them now.
work_wanted = Signal()
# Sent with a `movie` that has been given to the assistant, or taken from it.
movie_requeued = Signal()
# Sent with a `project`. The receiver says whether an outside model's detections name its labels and people.
detections_sought = Signal()


def has_pushed_detections(project: Project) -> bool:
    return any(found for _, found in detections_sought.send(Project, project=project))


class Revisit(models.Model):
    """A label that has yet to be added as a candidate on a movie's earlier work."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="revisits")
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")


class Absence(models.Model):
    """An admin's word that a label added midway does not occur wherever nobody was asked about it."""

    label = models.OneToOneField(Label, models.CASCADE, related_name="absence")


class HandledNote(models.Model):
    """The words of an “other action” note that a label was added for, whatever that label is called."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="notes")
    text = models.TextField()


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

    @property
    def folder(self) -> Path:
        """On the web server's disk even where media is in a bucket, which cannot append to a file."""
        return Path(settings.MEDIA_ROOT, UPLOADS, str(self.pk))


@receiver(post_delete, sender=Upload)
def _delete_what_arrived(instance: Upload, **_: object) -> None:
    folder = instance.folder
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


goes_with(Movie, files=lambda movie: [f"{folder_name(movie.pk)}/"])
