from django.db import models

from annotation.models import Submission
from movies.models import Movie
from projects.models import Label


class Edit(models.Model):
    """What a submission made on the timeline asked for, and what it did. Like an answer, it never changes."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="edit")
    asked = models.JSONField(help_text="As in the API: its changes, or the key of the edit that it undoes.")
    steps = models.JSONField(help_text="All that undoing it needs. Empty if it did not count.")
    touched = models.JSONField(help_text="Whom and what it changed, and when. See edits/clashes.py.")
    alias = models.BigIntegerField(null=True, help_text="The negative id of an individual that it made.")
    person = models.BigIntegerField(null=True, help_text="The id that that individual got.")


class Search(models.Model):
    """Moments like one bout. It is kept, so that its sheet is the same after Back or a reload."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="searches")
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")
    examples = models.JSONField(help_text="Ids of the bout's boxes.")
    found = models.JSONField(
        null=True, help_text="Ids of boxes, the most alike first. Null until it has run."
    )

    def __str__(self) -> str:
        return f"{self.label} in {self.movie}"
