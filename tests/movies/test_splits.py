from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import BadInput
from movies.models import Movie
from movies.splits import seeded_splits
from pipeline.recount import assign_splits
from tests.support.scenes import bare_movie


def movies_in(groups):
    return [Movie(pk=number, name=f"movie{number}", group=group) for number, group in enumerate(groups)]


def test_a_seed_gives_the_same_55_15_30_in_any_order_and_another_seed_differs():
    movies = movies_in([""] * 100)

    splits = seeded_splits(movies, seed=1)

    assert Counter(splits.values()) == {"train": 55, "val": 15, "test": 30}
    assert splits == seeded_splits(reversed(movies), seed=1) != seeded_splits(movies, seed=2)


@given(st.lists(st.sampled_from(["", *"abcdef"]), min_size=1, max_size=40), st.integers(0, 9))
def test_groups_stay_together_and_no_split_is_needlessly_empty(groups, seed):
    splits = seeded_splits(movies_in(groups), seed)

    placed = {(group or number, splits[number]) for number, group in enumerate(groups)}
    units = {unit for unit, _ in placed}
    assert len(placed) == len(units)
    assert len(set(splits.values())) == min(len(units), 3)
    assert "train" in splits.values()


def test_moving_a_movie_by_hand_moves_its_group(project):
    first, second, _ = (bare_movie(project, 1, name, group=name[0]) for name in ("a1", "a2", "b1"))

    assign_splits(project, {first.pk: "test"})

    assert dict(project.movies.values_list("name", "split")) == {"a1": "test", "a2": "test", "b1": "train"}
    with pytest.raises(BadInput, match="two splits"):
        assign_splits(project, {first.pk: "val", second.pk: "train"})
