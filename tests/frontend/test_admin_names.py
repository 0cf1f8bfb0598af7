"""Names that are spelled differently, in the admin."""

import pytest

from projects.vocabulary import NewLabel, add_labels
from tests.frontend.test_admin import act, edit, splits
from tests.support.scenes import bare_movie


@pytest.fixture
def lead(cast):
    return cast.admin.client


def test_a_movie_takes_a_name_in_any_script_but_not_its_neighbours(project, lead):
    movie, _ = bare_movie(project, 1, "a"), bare_movie(project, 1, "Étage")

    assert "Another movie" in edit(lead, movie, name="e\u0301tage")
    edit(lead, movie, name="काम")
    edit(lead, movie, split="val")

    assert splits() == {"काम": "val", "Étage": "train"}


def test_stored_names_that_are_now_equal_can_still_be_edited(project, lead):
    movie, _ = bare_movie(project, 1, "Hall"), bare_movie(project, 1, "hall")
    [label] = add_labels(project, [NewLabel("sit down")])
    twin = project.labels.create(name="sit\u00a0down", number=99, group=label.group)

    edit(lead, movie, split="val")
    edit(lead, twin, definition="On a chair")

    assert splits() == {"Hall": "val", "hall": "train"}
    assert project.labels.get(number=99).definition == "On a chair"
    assert "already has a label" in edit(lead, project.labels.get(name="stand"), name="SIT  down")
    assert "already has a group" in edit(lead, label.group, name="ＰＯＳＥ")


def test_every_spelling_of_a_group_moves_with_it(project, lead):
    groups = {"a": "Site A", "b": "site a", "c": ""}
    first, _, loner = (bare_movie(project, 1, name, group=group) for name, group in groups.items())

    assert "2 training" in act(lead, "split_by_seed", [first])
    act(lead, "move_to_test", [first])
    assert splits() == {"a": "test", "b": "test", "c": "train"}

    assert "is in the test split" in edit(lead, loner, group="SITE A", split="val")
    edit(lead, loner, group="SITE A")
    assert set(splits().values()) == {"test"}
