import secrets

from django.db import models
from django.dispatch import Signal

from movies.models import Movie
from projects.models import Project

# Sent with a project. A layer above answers with a list of `outside_models.OutsideModel`.
outside_models_wanted = Signal()


def new_seed() -> int:
    return secrets.randbits(31)


class Assistant(models.Model):
    """What outlasts turning it off. `Project.assisted` says whether it is on."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="assistant")
    target = models.FloatField(default=0.9, help_text="The agreement that the project aims for.")
    seed = models.PositiveIntegerField(default=new_seed)
    turns = models.PositiveIntegerField(default=0, help_text="How many questions it has asked.")
    refit_at = models.PositiveIntegerField(default=0, help_text="The turn at which the next fit is due.")


class Fit(models.Model):
    """The model at one time. It has no weights: the same answers give the same model."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="fits")
    created = models.DateTimeField(auto_now_add=True)
    movies = models.JSONField(help_text="Ids of those that were wholly described, where checks could fall.")
    answered = models.FloatField(help_text="Seconds of their footage that people had labelled.")
    left = models.FloatField(help_text="Seconds of their footage that were left to the model.")
    seconds = models.JSONField(help_text="By label number, people's and the model's together.")


class Acceptance(models.Model):
    """An admin's decision to let the model label the rest. Withdrawing it deletes it, with those labels."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="acceptance")
    created = models.DateTimeField(auto_now_add=True)
    by = models.CharField(max_length=150)
    labels = models.JSONField(help_text="Their numbers. Of any other label, the model's labels say nothing.")
    checks = models.JSONField(help_text="Ids of the questions that `figures` rests on.")
    figures = models.JSONField(
        help_text="Agreement then, with intervals that allow for choosing when to stop."
    )
    teaching = models.BooleanField(default=False, help_text="The questions go on, for the other labels.")


class Batch(models.Model):
    """Movies that the model labelled together, and that the same checks speak for."""

    acceptance = models.ForeignKey(Acceptance, models.CASCADE, related_name="batches")
    fit = models.ForeignKey(Fit, models.CASCADE, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    afresh = models.BooleanField(help_text="It has checks of its own, as the acceptance's do not cover it.")
    turns = models.PositiveIntegerField(default=0, help_text="How many questions had been asked by then.")


class ModelLabels(models.Model):
    """One movie's, in one row, written once. Read them with `assistant.model_labels.model_labels`."""

    movie = models.OneToOneField(Movie, models.CASCADE, related_name="model_labels")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="movies")
    boxes = models.JSONField(help_text="Rows of a box's id, its label numbers and its doubt.")
    left = models.FloatField(help_text="Seconds of footage that the model labelled.")
    room = models.FloatField(help_text="The same, counting each individual.")
    seconds = models.JSONField(help_text="By label number, people's and the model's together, at that time.")


class Question(models.Model):
    """A stretch of keyframes to put to people. It is only planned until it has a turn."""

    class Purpose(models.TextChoices):
        LEARN = "learn"
        CHECK = "check"
        REQUEST = "request"  # someone chose to label this movie

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="questions")
    times = models.JSONField(help_text="Of its keyframes, in ms.")
    purpose = models.CharField(max_length=7, choices=Purpose)
    turn = models.PositiveIntegerField(null=True)

    # The rest is for checks.
    fit = models.ForeignKey(Fit, models.CASCADE, null=True, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="checks")
    chance = models.FloatField(null=True, help_text="That any one stretch had of being this check.")
    predicted = models.JSONField(null=True, help_text="Stored before anyone answers: rows of scoring.Seen.")
    score = models.JSONField(null=True, help_text="A scoring.Score, once its keyframes are settled.")

    class Meta:
        indexes = [models.Index(fields=["project", "turn"], name="question_turn")]
