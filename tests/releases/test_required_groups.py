"""A required group binds only those who could have been given one of its labels."""

import pytest

from pipeline.project_settings import add_label
from pipeline.recount import ask_again
from projects.vocabulary import NewLabel
from tests.frontend.tabs import Tab, admin_tab
from tests.releases.imports import table
from tests.support.scenes import STAND, TALK, bare_movie, drain, finish, place_people, truth, use_preset


@pytest.fixture
def mood(project):
    return project.groups.create(name="Mood", required=True, limit=1)


@pytest.mark.parametrize("preset", ["paper", "standard", "solo"])
@pytest.mark.parametrize("way", ["added", "added beside a retired one", "restored", "moved"])
def test_its_first_label_takes_nobody_out_of_exports(project, cast, mood, tmp_path, preset, way):
    use_preset(project, preset)
    if way in ("added beside a retired one", "restored"):
        glum = add_label(project, NewLabel("glum", "Mood"))
        admin_tab(cast.admin.client, glum).send(is_retired="on")
    place_people(bare_movie(project, 2))
    finish(cast.annotators, STAND)
    before = table(tmp_path)

    if way == "restored":
        admin_tab(cast.admin.client, glum).send(is_retired=None)
    elif way == "moved":
        admin_tab(cast.admin.client, project.labels.get(number=TALK)).send(group=mood.pk)
    else:
        Tab(cast.admin.client, "/admin/projects/label/add/").send(name="calm", group=mood.pk)
    use_preset(project, preset)

    assert mood.labels.filter(retired=None).count() == 1
    assert len(before) == 2 and table(tmp_path) == before
    assert cast.admin.next(review=True) is None
    place_people(bare_movie(project, 1, "later"))
    refused = cast.admin.send(cast.admin.next(), {"yes": [STAND]})
    assert (refused.status_code, refused.json()["detail"]) == (400, "Mood needs a label.")


def test_someone_who_is_asked_and_lacks_it_goes_to_a_reviewer_and_stays_in_exports(
    project, cast, mood, tmp_path
):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    before = table(tmp_path)

    ask_again(add_label(project, NewLabel("calm", "Mood")), project.movies.all())
    drain("labels")
    assert table(tmp_path) == before
    finish(cast.annotators, STAND)

    assert project.rounds.get(kind="actions").reason == "Mood needs a label."
    assert table(tmp_path) == before
    cast.admin.do(STAND, 81, expect="review", review=True)
    assert len(table(tmp_path)) == 2


def test_a_task_given_out_before_its_first_label_is_answered_without_it(project, cast, mood, tmp_path):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1))
    task = cast.admin.next()
    add_label(project, NewLabel("calm", "Mood"))

    assert cast.admin.send(task, {"yes": [STAND]}).json()["counted"]

    assert truth() == {0: [STAND]} and len(table(tmp_path)) == 1


def test_making_a_group_required_still_sends_those_who_left_it_out_to_a_reviewer(project, cast):
    project.groups.update(required=False)
    place_people(bare_movie(project, 1))
    finish(cast.annotators, TALK)

    admin_tab(cast.admin.client, project.groups.get(name="Pose")).send(required="on")
    drain("labels")

    assert project.rounds.get(kind="actions").reason == "Pose needs a label."
