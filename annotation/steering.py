"""Which movies come first, which are paused, and which are given to chosen people.

The queue reads this for each task, so steering rewrites no round, and a task in hand still counts.
"""

from dataclasses import dataclass, field

from django.db.models import Q

from movies.models import Movie
from projects.models import Project

STEERED = Q(first=True) | Q(paused=True) | Q(given_to__isnull=False)


@dataclass(frozen=True)
class Steering:
    """Movies and people are ids."""

    first: set[int] = field(default_factory=set)
    paused: set[int] = field(default_factory=set)
    given: dict[int, list[int]] = field(default_factory=dict)

    def closed_to(self, user_id: int) -> set[int]:
        return self.paused | {movie for movie, people in self.given.items() if user_id not in people}

    def ahead_for(self, user_id: int) -> list[set[int]]:
        """The movies that they get before the rest, most urgent first."""
        own, closed = set(self.given), self.closed_to(user_id)
        tiers = (self.first & own, self.first - own, own - self.first)
        return [movies for tier in tiers if (movies := tier - closed)]


def steering_of(project: Project) -> Steering:
    """Costs no query in a project that is not steered."""
    if not project.steered:
        return Steering()
    rows = list(project.movies.filter(STEERED).values_list("pk", "first", "paused", "given_to"))
    return Steering(
        {pk for pk, first, _, _ in rows if first},
        {pk for pk, _, paused, _ in rows if paused},
        {pk: people for pk, _, _, people in rows if people},
    )


def why_closed(movie: Movie, user_id: int, review: bool = False) -> str:
    """Empty if the queue may give them its tasks. Any reviewer may review a movie that is given to others."""
    if movie.paused:
        return "This movie is paused. An admin can resume it on its page."
    if movie.given_to and user_id not in movie.given_to and not review:
        return "This movie is given to other people. An admin can change that on its page."
    return ""
