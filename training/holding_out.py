"""Which movies a proposer or linker learns from, and which it is scored on."""

import hashlib
from collections.abc import Collection, Iterable

from formats.errors import BadInput
from movies.models import Movie, Split

HELD_OUT_SHARE = 0.2


def hold_out(
    movies: Iterable[Movie], learned: Collection[str] = (), needed: str = "checked keyframes"
) -> tuple[list[Movie], list[Movie]]:
    """Divides the training movies by group: those to learn from, and those to score on.

    The order is by hash, so it survives new movies. The movies named in `learned`, which the model in use
    was trained on, are the last to be held out. Validation and test movies are left alone.
    """
    groups: dict[str, list[Movie]] = {}
    for movie in movies:
        if movie.split == Split.TRAIN:
            groups.setdefault(movie.group or movie.name, []).append(movie)
    if len(groups) < 2:
        raise BadInput(
            f"Training needs {needed} in two movies of the training split, from different groups: "
            f"one to learn from and one to be scored on. The project has {len(groups)}."
        )

    def turn(key: str) -> tuple[bool, bytes]:
        return any(movie.name in learned for movie in groups[key]), hashlib.sha256(key.encode()).digest()

    ordered = [groups[key] for key in sorted(groups, key=turn)]
    count = max(1, round(HELD_OUT_SHARE * len(groups)))
    return [m for group in ordered[count:] for m in group], [m for group in ordered[:count] for m in group]
