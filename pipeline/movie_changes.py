"""Renaming a movie, and moving it to another group or split."""

from collections.abc import Collection

from django.db import transaction

from core.errors import BadInput
from core.names import has_namesake
from formats.text import standard_text
from formats.video_ids import safe_name
from movies.models import Movie, Split
from movies.splits import split_for, stored_group
from pipeline.recount import assign_splits
from projects.models import lock_project


def checked_name(movie: Movie, name: str) -> str:
    name = standard_text(name)
    if name != safe_name(name):
        raise BadInput("Use up to 150 letters, digits, hyphens, underscores and inner dots.")
    if has_namesake(name, movie.project.movies.exclude(pk=movie.pk).values_list("name", flat=True)):
        raise BadInput("Another movie in the project has this name.")
    return name


@transaction.atomic
def save_movie(movie: Movie, changed: Collection[str]) -> set[int]:
    """Stores its changed name, group and split. Returns the ids of the movies that moved to another split."""
    lock_project(movie.project_id)
    project, split = movie.project, Split(movie.split)
    if "name" in changed:
        movie.name = checked_name(movie, movie.name)
    joined = stored_group(project, movie.group) if "group" in changed else ""
    if joined and project.movies.filter(group=joined).exists():
        split = split_for(project, joined, split if "split" in changed else None)
    movie.save(update_fields={"name", "group"} & set(changed))
    return assign_splits(project, {movie.pk: split}) if {"group", "split"} & set(changed) else set()
