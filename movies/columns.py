"""A movie's own columns, such as treatment and date: their limits, and their names."""

from collections.abc import Iterable, Mapping

from core.errors import BadInput
from core.names import name_key
from formats.text import shown, standard_text
from projects.models import Project

MOST_COLUMNS, LONGEST_NAME, LONGEST_VALUE = 100, 100, 2000
# The columns that the exported tables and the list of movies have of their own.
TAKEN = {
    *("movie", "split", "time", "individual", "x1", "y1", "x2", "y2", "label", "source"),
    *("start", "end", "duration", "seconds", "share", "bouts", "file", "group", "window"),
}

Cells = Mapping[str, str]  # by column name; an empty one takes the movie's value away


def column_names(project: Project) -> list[str]:
    """Those in which any of its movies has a value."""
    used = {name for cells in project.movies.values_list("columns", flat=True) for name in cells or ()}
    return sorted(used, key=name_key)


def stored_name(given: str, known: Iterable[str] = ()) -> str:
    """A known column keeps its spelling, and a name that the tables use gets `movie_` before it."""
    name = " ".join(standard_text(given).split())
    if name_key(name) in TAKEN:
        name = f"movie_{name}"
    if not name_key(name) or len(name) > LONGEST_NAME or "\0" in name:
        raise BadInput(
            f"A column's name must be 1 to {LONGEST_NAME} characters of text, unlike {shown(given)}."
        )
    return next((other for other in known if name_key(other) == name_key(name)), name)


def stored_names(given: Iterable[str], known: list[str]) -> dict[str, str]:
    """For all the columns of one change."""
    names: dict[str, str] = {}
    every = list(known)
    for name in dict.fromkeys(given):
        names[name] = stored_name(name, every)
        if names[name] not in every:
            every.append(names[name])
            if len(every) > MOST_COLUMNS:
                raise BadInput(f"A project's movies can have at most {MOST_COLUMNS} columns of your own.")
    return names


def stored_value(name: str, given: str) -> str:
    """On one line, as a table's cell and a form's field hold it."""
    value = " ".join(standard_text(given).strip().splitlines())
    if len(value) > LONGEST_VALUE or "\0" in value:
        raise BadInput(f"The value of {shown(name)} must be text of at most {LONGEST_VALUE:,} characters.")
    return value


def renaming_notes(given: Iterable[str]) -> list[str]:
    return [
        f"The column “{name}” is kept as “{stored_name(name)}”, since Tercet's tables have one of that name."
        for name in dict.fromkeys(given)
        if name_key(name) in TAKEN
    ]
