from django.db import models

from annotation.models import Submission


class Edit(models.Model):
    """What a submission made on the timeline asked for, and what it did. Like an answer, it never changes."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="edit")
    asked = models.JSONField(help_text="As in the API: its changes, or the key of the edit that it undoes.")
    steps = models.JSONField(help_text="All that undoing it needs. Empty if it did not count.")
    touched = models.JSONField(help_text="Whom and what it changed, and when. See edits/clashes.py.")
    alias = models.BigIntegerField(null=True, help_text="The negative id of an individual that it made.")
    person = models.BigIntegerField(null=True, help_text="The id that that individual got.")
