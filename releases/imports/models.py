from django.db import models

from movies.models import Split
from movies.storage.cleanup import goes_with
from projects.models import Project


class Import(models.Model):
    """Uploaded files, which a worker previews, and imports once that is confirmed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    file_names = models.JSONField(editable=False)
    proposals = models.BooleanField(default=False, help_text="The labels are to verify, not ground truth.")
    split = models.CharField(
        max_length=5,
        choices=Split,
        blank=True,
        help_text="Without it, movies keep theirs, names like val.csv give it, and the rest is training.",
    )
    movie = models.CharField(
        max_length=200, blank=True, help_text="Only if the files are for one movie, and do not name it."
    )
    replace = models.BooleanField(
        "replace earlier imports",
        default=False,
        help_text="Where they differ. People's work is never replaced.",
    )
    corrections = models.JSONField(default=dict, editable=False)
    understood = models.JSONField(default=list, editable=False)
    report = models.JSONField(null=True, editable=False)
    confirmed = models.BooleanField(default=False, editable=False)
    imported = models.DateTimeField(null=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        more = len(self.file_names) - 1
        return self.file_names[0] + (f" and {more} more" if more else "")

    @property
    def folder(self) -> str:
        """In the media storage."""
        return f"imports/{self.pk}/"


goes_with(Import, job="run_import", files=lambda upload: [upload.folder])
