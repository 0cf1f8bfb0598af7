"""Whole-scene projects and their movies."""

from annotation.movie_lock import changing
from pipeline.ingest.preparation import give_boxes
from tests.support.scenes import bare_movie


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
