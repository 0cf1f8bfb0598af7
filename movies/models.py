from collections.abc import Collection

from django.db import connection, models

from db import sql
from movies.storage.models import Removal as Removal
from projects.models import Project


class Split(models.TextChoices):
    TRAIN = "train", "training"
    VAL = "val", "validation"
    TEST = "test", "test"


class Movie(models.Model):
    """Every transaction that changes a movie's boxes, links or answers first locks its row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="movies")
    name = models.CharField(max_length=200, help_text="Its video id in exports.")
    file_name = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField(max_length=64, blank=True, help_text="Empty until its video has arrived.")
    split = models.CharField(max_length=5, choices=Split, default=Split.TRAIN)
    group = models.CharField(
        max_length=100, blank=True, help_text="Movies of one group (a subject, a site) share a split."
    )
    interval_ms = models.PositiveIntegerField()
    segment_ms = models.PositiveIntegerField()
    window_start_ms = models.PositiveIntegerField(null=True, blank=True)
    window_end_ms = models.PositiveIntegerField(null=True, blank=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    fps = models.FloatField(default=0)
    duration_ms = models.PositiveIntegerField(null=True, blank=True)
    cut_from_ms = models.PositiveIntegerField(default=0)
    cut_to_ms = models.PositiveIntegerField(default=0)
    fully_cut = models.BooleanField(default=False)
    hinted = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="A model has suggested labels in it."
    )
    hints_from = models.CharField(max_length=400, default="", db_default="", editable=False)
    added = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_movie_per_name"),
            models.UniqueConstraint(
                fields=["project", "sha256"], condition=~models.Q(sha256=""), name="one_movie_per_file"
            ),
            models.CheckConstraint(
                condition=models.Q(hinted=False) | models.Q(split=Split.TRAIN),
                name="hinted_stays_in_training",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def window(self) -> tuple[int, int] | None:
        if self.window_start_ms is None or self.window_end_ms is None:
            return None
        return self.window_start_ms, self.window_end_ms


class Part(models.Model):
    """About ten seconds of a movie's proxy."""

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="parts", db_index=False)
    index = models.PositiveIntegerField()
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "index"], name="one_part_per_index")]


class Keyframe(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        FLAGGED = "flagged"
        EXCLUDED = "excluded"

    movie = models.ForeignKey(Movie, models.CASCADE, related_name="keyframes", db_index=False)
    time_ms = models.PositiveIntegerField()
    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    has_still = models.BooleanField(default=False)
    shot_cut = models.BooleanField(default=False, help_text="A cut falls since the keyframe before.")
    proposed = models.BooleanField(default=False)
    checked = models.BooleanField(default=False, help_text="Its boxes are everyone in view, or nobody is.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes to its boxes.")
    linked = models.BooleanField(default=False, help_text="Matched with the keyframe before.")
    links_verified = models.BooleanField(default=False)
    ready = models.BooleanField(default=False, help_text="Its boxes and links are done, and it is open.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "time_ms"], name="one_keyframe_per_time")]

    def __str__(self) -> str:
        return f"{self.movie} at {self.time_ms / 1000:g} s"


MOVIE, PROJECT = sql.Columns(Movie, "m"), sql.Columns(Project, "p")
BY_ID = f"""SELECT {MOVIE}, {PROJECT} FROM movies_movie m JOIN projects_project p ON p.id = m.project_id
    WHERE m.id = %(movie)s"""
# A full lock would also block inserting rows that point at the movie, and deadlock with whoever does.
LOCK_MOVIE = f"{BY_ID} FOR NO KEY UPDATE OF m"
LOCK_ROUNDS = f"""SELECT found.*,
    (SELECT COUNT(pg_advisory_xact_lock(value::bigint)) FROM json_array_elements_text(%(rounds)s))
    FROM ({BY_ID} FOR SHARE OF m) AS found"""


def lock_movie(movie_id: int, only_rounds: Collection[int] = ()) -> Movie | None:
    """Until the caller's transaction ends.

    With `only_rounds`, the caller may change nothing else, and others may change other rounds meanwhile.
    """
    statement = LOCK_ROUNDS if only_rounds and connection.vendor == "postgresql" else LOCK_MOVIE
    for row in map(iter, sql.run(statement, movie=movie_id, rounds=sorted(only_rounds))):
        movie = MOVIE.take(row)
        movie.project = PROJECT.take(row)
        return movie
    return None
