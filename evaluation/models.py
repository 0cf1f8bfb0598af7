from typing import Any

from django.db import models

from detection.models import Corners
from movies.models import Movie, Split
from movies.storage.cleanup import goes_with
from projects.models import Project
from releases.models import MIN_EXAMPLES, Release


class Score(models.Model):
    """Detections scored against one split of a release, or of the project as it stood."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="scores")
    release = models.ForeignKey(Release, models.CASCADE, related_name="scores", null=True)
    split = models.CharField(max_length=5, choices=Split)
    name = models.CharField(max_length=200)
    file_name = models.CharField(max_length=200, default="", help_text="Of an upload, as its owner knows it.")
    upload = models.CharField(max_length=100, default="", help_text="In the media storage, until scored.")
    bundle = models.CharField(max_length=10, default="", help_text="The format whose ids the upload uses.")
    created = models.DateTimeField(auto_now_add=True)

    scored = models.DateTimeField(null=True)
    map = models.FloatField(null=True, help_text="Frame-mAP at IoU 0.5, from 0 to 1.")
    map_all_classes = models.FloatField(null=True, help_text="The same, with every class. Not from 0.1.0.")
    measures = models.JSONField(default=dict)
    curves = models.JSONField(default=dict, help_text="By class id, precision at each 1% of recall.")
    mismatch = models.TextField(default="", help_text="Why no detection could count, if none could.")
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def class_rows(self) -> list[dict[str, Any]]:
        """Every class that has an AP: the benchmark classes, then those left out."""
        return self.measures.get("classes", []) + self.measures.get("classes_left_out", [])

    @property
    def min_examples(self) -> int:
        return self.release.min_examples if self.release else MIN_EXAMPLES

    @property
    def classes_left_out(self) -> list[str]:
        """The names of those that have labels in the split but are no benchmark classes."""
        if "classes_left_out" in self.measures or not self.release:
            return [row["name"] for row in self.measures.get("classes_left_out", ())]
        classes = self.release.summary["classes"]  # 0.1.0 did not score them
        return [row["name"] for row in classes if row["examples"][self.split] and not row["benchmark"]]


class Mistake(models.Model):
    """A false alarm or a miss, kept as an example. It may be the ground truth that is wrong."""

    score = models.ForeignKey(Score, models.CASCADE, related_name="mistakes")
    movie = models.ForeignKey(Movie, models.SET_NULL, related_name="+", null=True)
    video_id = models.CharField(max_length=200)
    time_ms = models.PositiveIntegerField()
    box = models.JSONField()
    person = models.BigIntegerField(null=True, help_text="In a whole scene, whom it is about.")
    action_id = models.BigIntegerField()
    confidence = models.FloatField(null=True, help_text="The detection's score. Empty for a miss.")
    labels = models.JSONField(null=True, help_text="The true labels there. Empty if nobody has a box there.")
    sent_back = models.BooleanField(default=False)

    @property
    def corners(self) -> Corners:
        x1, y1, x2, y2 = self.box
        return x1, y1, x2, y2


class Statistics(models.Model):
    """The latest statistics of a release or of the project, for one split or, if that is empty, for all."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="statistics")
    release = models.ForeignKey(Release, models.CASCADE, related_name="statistics", null=True)
    split = models.CharField(max_length=5, choices=Split, blank=True)
    computed = models.DateTimeField(null=True)
    figures = models.JSONField(null=True, help_text="As `tercet stats --json` prints them.")
    method = models.PositiveSmallIntegerField(default=0, help_text="The version of what computed them.")
    results = models.BinaryField(null=True, help_text="Its bouts, as evaluation/results.py packs them.")
    stamp = models.CharField(max_length=64, default="", db_default="", help_text="Of the project, then.")

    class Meta:
        verbose_name_plural = "statistics"
        constraints = [
            models.UniqueConstraint(fields=["release", "split"], name="statistics_once_per_release"),
            models.UniqueConstraint(
                fields=["project", "split"], condition=models.Q(release=None), name="live_statistics_once"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.release or self.project}, {self.split or 'all splits'}"


goes_with(Score, job="score_upload", files=lambda score: [score.upload])
goes_with(Statistics, job="compute_statistics")
