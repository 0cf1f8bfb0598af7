"""The names of those whom a whole-scene project labels."""

from collections.abc import Iterable

from core.errors import BadInput
from core.names import has_namesake
from projects.models import Project

MOST_INDIVIDUALS = 100
LONGEST_NAME = 100


def checked_names(names: Iterable[str]) -> list[str] | None:
    """As `Project.individuals` holds them."""
    kept: list[str] = []
    for name in (" ".join(name.split()) for name in names):
        if len(kept) == MOST_INDIVIDUALS:
            raise BadInput(f"A project can name at most {MOST_INDIVIDUALS} individuals.")
        if not name:
            raise BadInput("An individual's name cannot be empty.")
        if len(name) > LONGEST_NAME or "\0" in name:
            raise BadInput(f"An individual's name must be text of at most {LONGEST_NAME} characters.")
        if has_namesake(name, kept):
            raise BadInput(f"Two individuals are called “{name}”.")
        kept.append(name)
    return kept or None


def name_of(project: Project, person: int) -> str | None:
    names = project.individuals or []
    return names[person] if person < len(names) else None
