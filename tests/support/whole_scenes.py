"""Whole-scene projects and their movies."""

from itertools import cycle

from annotation.movie_lock import changing
from consensus.models import labels_by_box
from pipeline.ingest.preparation import give_boxes
from tests.support.scenes import bare_movie, seeing


def make_whole_scene(project, *individuals):
    """Of a project that has no movies yet."""
    project.whole_scene, project.individuals = True, list(individuals) or None
    project.save()
    return project


def scene_movie(project, seconds, name="movie", **fields):
    """Ready to be labelled, with no footage behind it."""
    movie = bare_movie(project, seconds, name, **fields)
    with changing(movie.pk) as locked:
        give_boxes(locked)
    return movie


def label_as(people, labels):
    """Everyone works until the queue is empty, and returns the stages. `labels` are by individual's name, or
    a function of the name and a time."""
    at = labels if callable(labels) else lambda name, time_ms: labels[name]
    stages, idle, turns = set(), 0, cycle(people)
    while idle < len(people):
        person = next(turns)
        task = person.next()
        idle = 0 if task else idle + 1
        if task:
            stages.add(task["stage"])
            response = person.send(
                task, lambda item, task=task: seeing(task, at(task["individual"], item["time"]))(item)
            )
            assert response.status_code == 200, response.content
    return stages


def truth_by_name(movie):
    """Each individual's labels on each keyframe."""
    labels = labels_by_box(box__movie=movie)
    return {
        one.name: [
            sorted(labels[box.pk]) for box in movie.boxes.filter(person=one.person).order_by("time_ms")
        ]
        for one in movie.individuals.all()
    }
