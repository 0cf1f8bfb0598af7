"""Which training movies a model learns from, and which it is tuned or scored on."""

import hashlib
from collections.abc import Collection, Iterable

from core.errors import BadInput
from core.names import one_spelling
from movies.models import Movie, Split

HELD_OUT_SHARE = 0.2


def hold_out(
    movies: Iterable[Movie], learned: Collection[str] = (), needed: str = "checked keyframes"
) -> tuple[list[Movie], list[Movie]]:
    """For a proposer or a linker. Validation and test movies are left alone."""
    training = [movie for movie in movies if movie.split == Split.TRAIN]
    learning, held_out = divide_by_group(training, HELD_OUT_SHARE, learned)
    if not held_out:
        raise BadInput(
            f"Training needs {needed} in two movies of the training split, from different groups: "
            f"one to learn from and one to be scored on. The project has {min(len(training), 1)}."
        )
    return learning, held_out


def divide_by_group(
    movies: Iterable[Movie], share: float, learned: Collection[str] = ()
) -> tuple[list[Movie], list[Movie]]:
    """Those to learn from, and `share` of the groups to score on: at least one, unless there is only one.

    The order is by hash, so it survives new movies. The movies named in `learned`, which the model in use
    was trained on, are the last to be held out.
    """
    groups: dict[str, list[Movie]] = {}
    movies = list(movies)
    spelling = one_spelling(movie.group for movie in movies)
    for movie in movies:
        groups.setdefault(spelling[movie.group] or movie.name, []).append(movie)

    def turn(key: str) -> tuple[bool, bytes]:
        return any(movie.name in learned for movie in groups[key]), hashlib.sha256(key.encode()).digest()

    ordered = [groups[key] for key in sorted(groups, key=turn)]
    count = max(1, round(share * len(groups))) if len(groups) > 1 else 0
    return [m for group in ordered[count:] for m in group], [m for group in ordered[:count] for m in group]
