"""An assisted project with generated descriptions and no footage, and an admin who knows the true labels."""

import json

import numpy as np

from assistant import checks
from assistant.model_labels import model_labels
from assistant.models import Assistant
from detection.models import Box
from projects.new_project import create_project
from projects.vocabulary import NewLabel
from tests.support.generated_rows import generated_rows
from tests.support.scenes import Person, bare_movie, drain, place_people, seeing
from tests.support.whole_scenes import scene_movie
from training.assistant import descriptions
from training.assistant.rows import Rows

NAMES = ("rest", "walk", "groom")
LONGEST = 400
MOST_MOVIES = 6


class Lab:
    def __init__(self, monkeypatch, boxes=False, preset="solo", noise=1.0, hurried=True):
        if hurried:  # the first figure comes after about 17 stretches
            monkeypatch.setattr(checks, "LEARN_FIRST", 4)
            monkeypatch.setattr(checks, "EARLY_SHARE", 0.8)
        labels = [NewLabel(name) for name in NAMES]
        self.project = create_project("lab", labels, whole_scene=not boxes, preset=preset, gold_share=0)
        self.project.groups.update(required=True, limit=1)
        Assistant.objects.create(project=self.project, seed=0)
        self.admin = Person(self.project, "admin")
        rows, states = generated_rows(MOST_MOVIES, LONGEST, noise=noise)
        self.features = rows.features.reshape(MOST_MOVIES, LONGEST, -1)
        self.labels = states.reshape(MOST_MOVIES, LONGEST) + 1
        # Each movie's place in those arrays, by id, and the movies that workers have yet to describe.
        self.places, self.undescribed = {}, set()
        monkeypatch.setattr(descriptions, "described_rows", self._rows)
        monkeypatch.setattr(
            descriptions, "undescribed", lambda movies: self.undescribed & {m.pk for m in movies}
        )

    def add(self, seconds, **fields):
        self.project.refresh_from_db()
        name = f"movie{len(self.places)}"
        if self.project.whole_scene:
            movie = scene_movie(self.project, seconds, name, **fields)
        else:
            movie = place_people(bare_movie(self.project, seconds, name, **fields), stage="boxes")
        self.places[movie.pk] = len(self.places)
        drain("labels")
        descriptions.describe_movie.jobs().delete()  # its descriptions are generated
        descriptions.movie_described.send(None, movie=movie)
        return movie

    def send(self, method, route="", status=200, **body):
        """To the assistant's API, after which the workers do their part."""
        response = self.admin.client.generic(
            method, f"{self.admin.api}/assistant{route}", json.dumps(body), "application/json"
        )
        assert response.status_code == status, response.content
        drain("labels")
        return response

    def turn(self, on=True):
        self.send("PUT", on=on)

    def accept(self, **options):
        return self.send("PUT", "/acceptance", **options)

    def report(self):
        return self.admin.client.get(f"{self.admin.api}/assistant").json()

    def true_label(self, movie, time_ms):
        return int(self.labels[self.places[movie], time_ms // 1000])

    def answer(self, task, person=None):
        def body(item):
            return seeing(task, [self.true_label(task["movie"]["id"], item["time"])])(item)

        response = (person or self.admin).send(task, body)
        assert response.status_code == 200, response.content
        assert not response.json()["uncounted"]

    def work(self, count, person=None, workers=True):
        """Answers up to so many tasks, and returns them."""
        tasks = []
        while len(tasks) < count and (task := (person or self.admin).next()):
            self.answer(task, person)
            tasks.append(task)
            if workers:
                drain("labels")
        return tasks

    def model_labels(self):
        rows = model_labels(list(self.places)).select("movie", "time_ms", "labels").iter_rows()
        return {(movie, time_ms): labels for movie, time_ms, labels in rows}

    def _rows(self, project, movies):
        boxes = Box.objects.present().filter(movie__in=movies, keyframe__status="open")
        found = boxes.exclude(movie__in=self.undescribed).order_by("movie", "person", "time_ms")
        table = np.array(list(found.values_list("movie", "person", "time_ms", "pk")), int).reshape(-1, 4)
        movie, person, time_ms, box = table.T
        features = self.features[[self.places[pk] for pk in movie], time_ms // 1000]
        return Rows(movie, person, time_ms, box, np.full(len(box), 1000), features, project.whole_scene)
