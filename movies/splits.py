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


def seeded_splits(movies: Iterable[Movie], seed: int) -> dict[int, Split]:
    """A split for each movie id, as near to 55:15:30 as whole groups allow."""
    groups = defaultdict(list)
    for movie in movies:
        groups[movie.group, "" if movie.group else movie.name].append(movie.pk)
    order = [groups[key] for key in sorted(groups)]
    random.Random(seed).shuffle(order)
    order.sort(key=len, reverse=True)  # large groups first, so that small ones even things out

    total = sum(map(len, order))
    sizes = dict.fromkeys(SHARES, 0)
    splits: dict[int, Split] = {}
    for position, members in enumerate(order):
        empty = [split for split in SHARES if not sizes[split]]
        choices = empty if len(order) - position <= len(empty) else list(SHARES)
        split = max(choices, key=lambda split: SHARES[split] * total - sizes[split])
        sizes[split] += len(members)
        splits |= dict.fromkeys(members, split)
    return splits
