"""Splits are by movie, and the movies of one group stay together."""

import random
from collections import defaultdict
from collections.abc import Iterable

from formats.errors import BadInput
from movies.models import Movie, Split
from projects.models import Project

SHARES = {Split.TRAIN: 0.55, Split.VAL: 0.15, Split.TEST: 0.30}


def split_for(project: Project, group: str, chosen: Split | None) -> Split:
    sibling = project.movies.filter(group=group).first() if group else None
    if sibling is None:
        return chosen or Split.TRAIN
    if chosen and chosen != sibling.split:
        raise BadInput(
            f"The group “{group}” is in the {sibling.split} split, and cannot also be in {chosen}."
        )
    return Split(sibling.split)


def check_move(movie: Movie, split: str) -> None:
    if movie.hinted and split != Split.TRAIN:
        raise BadInput(
            f"{movie} stays in the training split: a model suggested labels in it, "
            "so they would flatter that model in validation or test."
        )


def seeded_splits(movies: Iterable[Movie], seed: int) -> dict[int, Split]:
    """A split for each movie id, as near to 55:15:30 as whole groups allow."""
    groups, pinned = defaultdict(list), set()
    for movie in movies:
        key = movie.group, "" if movie.group else movie.name
        groups[key].append(movie.pk)
        if movie.hinted:
            pinned.add(key)
    order = [groups[key] for key in sorted(groups.keys() - pinned)]
    random.Random(seed).shuffle(order)
    order.sort(key=len, reverse=True)  # large groups first, so that small ones even things out

    total = sum(map(len, groups.values()))
    splits = {movie_id: Split.TRAIN for key in pinned for movie_id in groups[key]}
    sizes = dict.fromkeys(SHARES, 0) | {Split.TRAIN: len(splits)}
    for position, members in enumerate(order):
        empty = [split for split in SHARES if not sizes[split]]
        choices = empty if len(order) - position <= len(empty) else list(SHARES)
        split = max(choices, key=lambda split: SHARES[split] * total - sizes[split])
        sizes[split] += len(members)
        splits |= dict.fromkeys(members, split)
    return splits
