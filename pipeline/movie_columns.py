"""Stores the user's own columns of movies."""

from collections.abc import Mapping

from django.db import transaction

from annotation.movie_lock import lock_for_change
from core.errors import BadInput
from core.names import has_namesake
from db.bulk import update_rows
from formats.text import shown
from movies.columns import Cells, column_names, stored_name, stored_names, stored_value
from projects.models import Project, lock_project


@transaction.atomic
def set_columns(project: Project, changes: Mapping[int, Cells]) -> int:
    """By movie id. Columns that are not named stay as they are. Returns how many movies it changed."""
    lock_project(project.pk)
    names = stored_names((name for cells in changes.values() for name in cells), column_names(project))
    changed = []
    for movie in lock_for_change(project.movies.filter(pk__in=changes)):
        given = {names[name]: stored_value(name, value) for name, value in changes[movie.pk].items()}
        if len(given) < len(changes[movie.pk]):
            raise BadInput("Two of these columns have the same name.")
        cells = {name: value for name, value in ((movie.columns or {}) | given).items() if value} or None
        if cells != movie.columns:
            movie.columns = cells
            changed.append(movie)
    if changed:
        update_rows(changed, ["columns"])
    return len(changed)


@transaction.atomic
def rename_column(project: Project, old: str, new: str | None) -> None:
    """In every movie. With no new name, it removes the column."""
    lock_project(project.pk)
    others = column_names(project)
    if old not in others:
        raise BadInput(f"No movie has a column {shown(old)} any more.")
    others.remove(old)
    if new is not None and has_namesake(stored_name(new), others):
        raise BadInput(f"There is already a column {shown(new)}.")
    values = {
        pk: cells[old] for pk, cells in project.movies.values_list("pk", "columns") if cells and old in cells
    }
    set_columns(project, {pk: {old: ""} for pk in values})
    if new is not None:
        set_columns(project, {pk: {new: value} for pk, value in values.items()})
