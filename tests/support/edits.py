"""Edits on a movie's timeline, sent through the API. Times are in seconds."""

import uuid

from annotation.keyframe_stages import EXPORTED
from assistant.models import Acceptance, Batch, Fit, ModelLabels


class Reviewer:
    """Someone with the movie open."""

    def __init__(self, person, movie):
        self.person, self.movie = person, movie
        self.look()

    def look(self):
        self.seen = max(self.movie.submissions.values_list("pk", flat=True), default=0)

    def post(self, **body):
        self.key = str(uuid.uuid4())
        return self.person.post(
            f"movies/{self.movie.pk}/edits", **{"key": self.key, "seen": self.seen} | body
        )

    def attempt(self, *changes, **body):
        response = self.post(changes=changes, **body)
        assert response.status_code == 200, response.content
        return response.json()

    def edit(self, *changes, **body):
        """Returns its key."""
        self.receipt = self.attempt(*changes, **body)
        assert self.receipt["counted"], self.receipt
        return self.key

    def undo(self, key):
        return self.edit(undo=key)


def label(person, first, last=None, add=(), remove=(), **fields):
    return change("label", person, first, last, add=add, remove=remove, **fields)


def change(do, person, first=None, last=None, **fields):
    times = {name: time * 1000 for name, time in (("first", first), ("last", last)) if time is not None}
    return {"do": do, "person": person, **times, **fields}


def exported(movie):
    return [
        time // 1000 for time in sorted(movie.keyframes.filter(EXPORTED).values_list("time_ms", flat=True))
    ]


def people(movie):
    """The seconds at which each person id is in view."""
    seconds = {}
    for person, time_ms in sorted(movie.boxes.present().values_list("person", "time_ms")):
        seconds.setdefault(person, []).append(time_ms // 1000)
    return seconds


def label_by_model(movie, labels):
    """Puts accepted model labels on every box of a movie in an assisted project."""
    fit = Fit.objects.create(project=movie.project, movies=[], answered=0, left=0, seconds={})
    acceptance = Acceptance.objects.create(project=movie.project, labels=labels, checks=[], figures={})
    batch = Batch.objects.create(acceptance=acceptance, fit=fit, afresh=False)
    rows = [[box.pk, labels, 0.25] for box in movie.boxes.all()]
    ModelLabels.objects.create(movie=movie, batch=batch, boxes=rows, left=2, room=2, seconds={})
