"""Movies with known boxes and links, made without any model, and simulated people who answer by the API."""

import uuid
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test import Client

from consensus.models import Truth
from detection.models import Box
from jobs.attempts import claim
from jobs.runner import run
from linking.tracklets import pair_at
from movies.files import source_name
from movies.models import Keyframe, Movie
from movies.storage.files import media
from pipeline.ingest.intake import add_movie
from pipeline.ingest.preparation import propose_boxes
from pipeline.recount import recount_later
from pipeline.stages import advance
from projects.models import Membership
from tests.support.videos import make_video

PASSWORD = "a long test password"
LEFT, RIGHT = (0.1, 0.1, 0.4, 0.9), (0.6, 0.1, 0.9, 0.9)
SIT, STAND, WALK, CARRY, TOUCH, LISTEN, TALK, WATCH = 11, 12, 14, 17, 59, 74, 79, 80


def drain(queue):
    """Runs one queue's jobs in this process."""
    while attempt := claim(queue):
        run(attempt)


def cut_movie(project, path, placement=None):
    """Really cut, with no boxes yet and no model job waiting."""
    movie = add_movie(project, path, placement)
    drain("media")
    propose_boxes.jobs().filter(subject=movie.pk).delete()
    return Movie.objects.get(pk=movie.pk)


def with_blank_video(movie):
    """Gives a bare movie a video of its size, rate and length, for work that counts its frames."""
    movie = Movie.objects.get(pk=movie.pk)
    media.save(
        source_name(movie.pk), ContentFile(_blank(movie.duration_ms, movie.fps, movie.width, movie.height))
    )
    return movie


@cache
def _blank(duration_ms, fps, width, height):
    black, quickly = np.zeros((height, width, 3), np.uint8), {"preset": "ultrafast"}
    with TemporaryDirectory() as folder:
        path, seconds = Path(folder, "blank.mp4"), max(1, duration_ms / 1000)
        return make_video(
            path, seconds, fps, (width, height), draw=lambda _: black, options=quickly
        ).read_bytes()


def bare_movie(project, seconds, name="movie", **fields):
    """Keyframes with no footage behind them, for work that never looks at a picture."""
    movie = Movie.objects.create(
        project=project,
        name=name,
        sha256=uuid.uuid4().hex,
        interval_ms=1000,
        segment_ms=3000,
        width=640,
        height=360,
        fps=25,
        duration_ms=seconds * 1000,
        cut_to_ms=seconds * 1000,
        fully_cut=True,
        **fields,
    )
    Keyframe.objects.bulk_create(
        Keyframe(movie=movie, time_ms=second * 1000, has_still=True) for second in range(seconds)
    )
    return movie


def place_people(movie, people=(LEFT,), stage="propose"):
    """Does the proposer's and linker's part, and the annotators' up to `stage` (boxes, links or propose).

    `people` is a list of boxes that stay put, or a function from a time to {person id: box}.
    """
    at = people if callable(people) else lambda time_ms: dict(enumerate(people))
    keyframes = list(movie.keyframes.order_by("time_ms"))
    Box.objects.bulk_create(
        Box(
            keyframe=keyframe,
            movie=movie,
            time_ms=keyframe.time_ms,
            **dict(zip(("x1", "y1", "x2", "y2"), corners, strict=True)),
            origin=Box.Origin.PROPOSER,
            model="simulated",
            score=0.99,
            person=person,
            link_score=0.9
            if keyframe != keyframes[0] and person in at(keyframe.time_ms - movie.interval_ms)
            else None,
            confirmed=stage != "boxes",
            link_verified=stage == "propose",
        )
        for keyframe in keyframes
        for person, corners in at(keyframe.time_ms).items()
    )
    movie.keyframes.update(
        proposed=True, linked=True, checked=stage != "boxes", links_verified=stage == "propose"
    )
    advance(movie, [keyframe.time_ms for keyframe in keyframes])
    return movie


def relink(monkeypatch):
    """Runs waiting link jobs with a linker that matches equal boxes. Returns the times that it saw."""
    asked = []

    def find_links(movie, keyframes):
        for keyframe in keyframes:
            asked.append(keyframe.time_ms)
            pair = pair_at(movie, keyframe.time_ms)
            yield (
                pair,
                {b.pk: (a.pk, 0.8) for a in pair.earlier for b in pair.later if a.corners == b.corners},
            )

    monkeypatch.setattr("pipeline.ingest.preparation.find_links", find_links)
    drain("models")
    return asked


class Person:
    """A signed-in user. With no role, an admin."""

    def __init__(self, project, name, role=None):
        self.user = User.objects.create_user(
            name, password=PASSWORD, is_superuser=not role, is_staff=not role
        )
        if role:
            Membership.objects.create(project=project, user=self.user, role=role)
        self.api = f"/api/projects/{project.slug}"
        self.client = Client()
        self.sign_in()

    def sign_in(self):
        self.client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")

    def post(self, route, **body):
        return self.client.post(f"{self.api}/{route}", body, content_type="application/json")

    def next(self, **options):
        response = self.post("tasks/next", **options)
        assert response.status_code == 200, response.content
        return response.json()["task"]

    def send(self, task, answer, **fields):
        """`answer` is one body for every item, or a function from an item to its body or None."""
        bodies = [(item, answer(item) if callable(answer) else answer) for item in task["items"]]
        answers = [{"round": item["round"], **body} for item, body in bodies if body is not None]
        sent = {
            "key": str(uuid.uuid4()),
            "ticket": task["ticket"],
            "seconds": 2 * len(answers),
            "answers": answers,
        }
        return self.post("answers", **{**sent, **fields})

    def do(self, *labels, expect=None, **options):
        """Takes the next task and answers as someone who sees just `labels`. Boxes and links are accepted."""
        task = self.next(**options)
        assert expect is None or (task and task["stage"] == expect), task
        if task:
            response = self.send(task, seeing(task, labels))
            assert response.status_code == 200, response.content
            assert not response.json()["uncounted"], response.content
        return task


def seeing(task, labels):
    def answer(item):
        if task["stage"] in ("boxes", "links"):
            return {task["stage"]: item[task["stage"]]}
        if task["stage"] != "verify":
            return {"yes": list(labels)}
        yes = [label for label in labels if task["may_add"] or label in item["candidates"]]
        return {"yes": yes, "no": [label for label in item["candidates"] if label not in labels]}

    return answer


def finish(people, *labels):
    """Everyone works, agreeing on `labels`, until the queue is empty."""
    while any([person.do(*labels) for person in people]):  # noqa: C419 (everyone takes a turn)
        pass


def use_preset(project, preset):
    project.preset = preset
    project.save()
    recount_later(project.movies.all())
    drain("labels")


def truth():
    """Everyone's ground-truth labels, by second."""
    labels = {}
    for time_ms, label in sorted(Truth.objects.values_list("box__time_ms", "label__number")):
        labels.setdefault(time_ms // 1000, []).append(label)
    return labels
