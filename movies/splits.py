"""Splits are by movie, and the movies of one group stay together."""

import random
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from core.errors import BadInput
from core.names import name_key, one_spelling
from movies.models import Movie, Split
from projects.models import Project

SHARES = {Split.TRAIN: 0.55, Split.VAL: 0.15, Split.TEST: 0.30}


def split_for(project: Project, group: str, chosen: Split | None) -> Split:
    siblings = project.movies.filter(group=stored_group(project, group)) if group else project.movies.none()
    sibling = siblings.first()
    if sibling is None:
        return chosen or Split.TRAIN
    if chosen and chosen != sibling.split:
        raise BadInput(
            f"The group “{sibling.group}” is in the {sibling.split} split, and cannot also be in {chosen}."
        )
    return Split(sibling.split)


def stored_group(project: Project, group: str) -> str:
    """The project's own spelling of a group's name, if it has one."""
    if not (key := name_key(group)):
        return ""
    if project.movies.filter(group=group).exists():
        return group
    stored = project.movies.exclude(group="").values_list("split", "group").distinct().order_by("group")
    by_split = {split: name for split, name in stored if name_key(name) == key}
    if len(by_split) > 1:  # version 0.1.0 took these for different groups
        places = " and as ".join(f"“{name}” in {split}" for split, name in by_split.items())
        raise BadInput(f"The group “{group}” is stored as {places}. Move it to one split in the admin.")
    return next(iter(by_split.values()), " ".join(group.split()))


def with_their_groups(project: Project, movies: QuerySet[Movie]) -> QuerySet[Movie]:
    keys = set(map(name_key, movies.values_list("group", flat=True))) - {""}
    stored = project.movies.values_list("group", flat=True).distinct()
    return project.movies.filter(Q(pk__in=movies) | Q(group__in=[g for g in stored if name_key(g) in keys]))


def check_move(movie: Movie, split: str) -> None:
    if movie.has_suggestions and split != Split.TRAIN:
        raise BadInput(
            f"{movie} stays in the training split: a model suggested labels in it, "
            "so they would flatter that model in validation or test."
        )


def seeded_splits(movies: Iterable[Movie], seed: int) -> dict[int, Split]:
    """A split for each movie id, as near to 55:15:30 as whole groups allow."""
    groups, pinned = defaultdict(list), set()
    movies = list(movies)
    spelling = one_spelling(movie.group for movie in movies)
    for movie in movies:
        key = spelling[movie.group], "" if movie.group else movie.name
        groups[key].append(movie.pk)
        if movie.has_suggestions:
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
