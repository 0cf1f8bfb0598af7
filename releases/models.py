from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from core.errors import BadInput
from movies.models import Movie, Split
from movies.storage.cleanup import goes_with
from projects.models import Project

MIN_EXAMPLES = 25


class ReleaseQuerySet(models.QuerySet["Release"]):
    def frozen(self) -> "ReleaseQuerySet":
        return self.exclude(sha256="")


class Release(models.Model):
    """A named snapshot of a project's ground truth. Once it has a hash, nothing about it changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    name = models.CharField(
        max_length=50,
        validators=[
            RegexValidator(
                r"^[A-Za-z0-9][A-Za-z0-9_.-]*\Z",
                "Start with a letter or digit, and use only those, dots, hyphens and underscores.",
            )
        ],
        help_text="Such as v1.0.",
    )
    notes = models.TextField(
        blank=True,
        max_length=10_000,
        help_text="For the data sheet: where the footage is from, consent, licence, intended use.",
    )
    min_examples = models.PositiveIntegerField(
        "examples for a benchmark class",
        default=MIN_EXAMPLES,
        validators=[MinValueValidator(1), MaxValueValidator(10**6)],
        help_text="A class is scored if it has this many examples in both validation and test.",
    )
    sha256 = models.CharField(max_length=64, blank=True, editable=False, help_text="Empty until frozen.")
    frozen = models.DateTimeField(null=True, editable=False)
    summary = models.JSONField(default=dict, editable=False)

    objects = ReleaseQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_release_per_name")]

    def __str__(self) -> str:
        return self.name

    def check_frozen(self) -> None:
        if not self.sha256:
            raise BadInput(f"The release {self} is not frozen yet.")

    @property
    def file_name(self) -> str:
        """Its snapshot, in the media storage."""
        return f"releases/{self.pk}-{self.sha256}.zip"


goes_with(Release, job="freeze_release", files=lambda release: [release.file_name])
goes_with(Movie, job="draw_movie")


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
