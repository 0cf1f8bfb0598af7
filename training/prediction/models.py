from django.db import models

from movies.files import folder_name
from movies.models import Movie
from movies.storage.cleanup import goes_with


class Prediction(models.Model):
    """What one run's model made of one movie."""

    run = models.ForeignKey("training.Run", models.CASCADE, related_name="predictions", db_index=False)
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="predictions")
    threshold = models.FloatField(help_text="The least score at which a label is drawn, and is in a tube.")
    created = models.DateTimeField(auto_now_add=True)

    finished = models.DateTimeField(null=True)
    summary = models.JSONField(default=dict)
    sizes = models.JSONField(default=dict, help_text="Of each file, in bytes.")
    withheld_ms = models.JSONField(default=list, help_text="The keyframes that the video leaves blank.")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["run", "movie"], name="one_prediction_per_movie")]

    def __str__(self) -> str:
        return f"{self.movie} with run {self.run_id}"

    @property
    def folder(self) -> str:
        """In the media storage."""
        return f"{folder_name(self.movie_id)}/predictions/{self.pk}"


goes_with(Prediction, job="predict_movie", files=lambda prediction: [f"{prediction.folder}/"])
