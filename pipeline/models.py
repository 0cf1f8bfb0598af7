from django.db import models

from movies.models import Movie
from projects.models import Label


class Revisit(models.Model):
    """A label that has yet to be added as a candidate on a movie's earlier work."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="revisits")
    label = models.ForeignKey(Label, models.CASCADE, related_name="+")
