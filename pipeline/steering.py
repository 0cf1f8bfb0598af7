"""Steering movies, and finding those that it leaves with too few people."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from annotation.keyframe_stages import OPEN, SETTLED
from annotation.steering import STEERED
from annotation.team import Teams, may_label, needed_under
from core.errors import BadInput
from movies.models import Movie
from projects.models import Project, lock_project

FIELDS = ("first", "paused", "given_to")


@transaction.atomic
def steer(project: Project, movies: QuerySet[Movie], **changes: Any) -> int:
    """Sets any of FIELDS, with `given_to` as usernames, or none for everyone. Returns how many movies."""
    if "given_to" in changes:
        changes["given_to"] = _ids_of(project, changes["given_to"] or ()) or None
    lock_project(project.pk)
    count = movies.update(**changes)
    project.steered = project.movies.filter(STEERED).exists()
    project.save(update_fields=["steered"])
    return count


def _ids_of(project: Project, usernames: Collection[str]) -> list[int]:
    ids = dict(may_label(project).filter(username__in=usernames).values_list("username", "pk"))
    if unknown := set(usernames) - ids.keys():
        raise BadInput(f"“{min(unknown)}” is not an active annotator, reviewer or admin of this project.")
    return sorted(ids.values())


def given_names(movies: Collection[Movie]) -> dict[int, list[str]]:
    """By movie, the usernames of those whom it is given to."""
    ids = {user for movie in movies for user in movie.given_to or ()}
    names = dict(User.objects.filter(pk__in=ids).values_list("pk", "username"))
    return {m.pk: sorted(names[user] for user in m.given_to or () if user in names) for m in movies}


@dataclass(frozen=True)
class Shortage:
    movie: Movie
    able: int
    needed: int

    def __str__(self) -> str:
        needed = "one person" if self.needed == 1 else f"{self.needed} people"
        able = f"only {self.able}" if self.able else "none"
        return f"Its preset needs {needed}, and {able} of those chosen can label now."


def shortages(project: Project, among: Collection[Movie] | None = None) -> list[Shortage]:
    """Worked out when asked, so that it follows the members and the preset. A finished movie has none."""
    if not project.steered:
        return []
    movies = project.movies.filter(given_to__isnull=False).order_by("pk") if among is None else among
    teams = Teams(project)
    found = (
        Shortage(movie, len(teams.of(movie.pk)), needed_under(project.preset_for(movie.split)))
        for movie in movies
        if movie.given_to and not movie.paused
    )
    return [each for each in found if each.able < each.needed and _unfinished(each.movie)]


def _unfinished(movie: Movie) -> bool:
    return not movie.fully_cut or movie.keyframes.filter(~SETTLED, status=OPEN).exists()
