"""A form that was opened earlier never undoes a change that its author did not see."""

import pytest

from jobs.models import Job
from movies.models import Movie
from pipeline.recount import recount_later
from projects.models import Project
from releases.freeze import freeze_now
from tests.frontend.tabs import Tab, admin_tab
from tests.support.scenes import STAND, Person, bare_movie, drain, finish, place_people, truth
from tests.training.finished import finished_run

MOVIES = "/admin/movies/movie/"
CLASH = "after you opened the page"


@pytest.fixture
def lead(cast):
    return cast.admin.client


def now(row, *fields):
    return type(row).objects.values_list(*fields).get(pk=row.pk)


def splits():
    return dict(Movie.objects.values_list("name", "split"))


def test_renaming_a_movie_leaves_its_group_in_the_split_that_it_has_moved_to(project, lead):
    first, second = (bare_movie(project, 1, name, group="ward") for name in "ab")
    old = admin_tab(lead, first)
    admin_tab(lead, second).send(split="test")
    old.send(name="c")
    assert splits() == {"b": "test", "c": "test"}


def test_renaming_a_project_keeps_its_new_preset(project, lead):
    old = admin_tab(lead, project)
    admin_tab(lead, project).send(preset="lean", test_preset="paper")
    assert "Later changes to “Ward” were kept. Preset: “Lean" in old.send(name="Ward")
    assert now(project, "name", "preset", "test_preset") == ("Ward", "lean", "paper")


def test_renaming_an_account_neither_lets_it_back_in_nor_makes_it_an_admin_again(project, lead):
    user = Person(project, "former").user
    old = admin_tab(lead, user)
    admin_tab(lead, user).send(is_active=None, is_superuser=None)
    old.send(username="leaver")
    assert now(user, "username", "is_active", "is_superuser", "is_staff") == ("leaver", False, False, False)


def test_labels_groups_and_members_keep_later_changes(project, cast, lead):
    label, member = project.labels.get(number=STAND), cast.researcher.user.memberships.get()
    project.labels.filter(pk=label.pk).update(definition="On both\nfeet.")
    old = [admin_tab(lead, row) for row in (label, label.group, member)]
    admin_tab(lead, label).send(is_retired="on", definition="Upright.")
    admin_tab(lead, label.group).send(limit=2)
    admin_tab(lead, member).send(role="reviewer")

    old[0].send(name="standing", definition="On both\r\nfeet.")  # as a browser sends it
    old[1].send(name="Posture")
    old[2].send()

    assert now(label, "name", "definition") == ("standing", "Upright.") and now(label, "retired") != (None,)
    assert (now(label.group, "name", "limit"), now(member, "role")) == (("Posture", 2), ("reviewer",))


def test_two_changes_to_one_field_need_a_second_save_by_someone_who_has_seen_both(project, lead):
    old = admin_tab(lead, project)
    admin_tab(lead, project).send(preset="lean", subject="dog")

    asked = old.send(preset="solo", name="Ward")
    assert "This was changed to “Lean: one proposes" in asked
    assert now(project, "name", "preset") == ("Lab", "lean")

    asked.send()
    assert now(project, "name", "preset", "subject") == ("Ward", "solo", "dog")


def test_a_form_that_comes_back_with_an_error_still_keeps_later_changes(project, lead):
    old = admin_tab(lead, project)
    admin_tab(lead, project).send(preset="lean")
    refused = old.send(interval_ms=1)
    admin_tab(lead, project).send(subject="dog")
    refused.send(interval_ms=500)
    assert now(project, "interval_ms", "preset", "subject") == (500, "lean", "dog")


def test_a_movie_that_has_joined_a_group_does_not_drag_it_along_unseen(project, lead):
    loner, _ = bare_movie(project, 1, "a"), bare_movie(project, 1, "b", group="ward")
    old = admin_tab(lead, loner)
    admin_tab(lead, loner).send(group="ward")
    assert CLASH in old.send(split="val")
    assert set(splits().values()) == {"train"}


def test_the_vocabulary_page_saves_only_the_limits_that_were_edited(project, lead):
    old = Tab(lead, "/p/lab/vocabulary/")
    Tab(lead, "/p/lab/vocabulary/").send(**{"form-0-limit": 5, "form-1-required": "on"})
    expected = list(project.groups.values_list("required", "limit"))

    assert CLASH in old.send(**{"form-0-limit": 6})
    old.send(**{"form-2-limit": 7})

    assert list(project.groups.values_list("required", "limit")) == [*expected[:2], (expected[2][0], 7)]


@pytest.mark.parametrize(
    ("page", "sent"),
    [("protocol/", {"working": "alone"}), ("vocabulary/replace/", {"pasted": "graze"})],
)
def test_a_page_that_replaces_a_whole_setting_says_first_that_it_has_changed(project, lead, page, sent):
    def setting():
        return now(project, "preset"), project.labels.count()

    old = Tab(lead, f"/p/lab/{page}")
    admin_tab(lead, project).send(preset="lean")
    admin_tab(lead, project.labels.get(number=STAND)).send(definition="Upright.")

    asked = old.send(**sent)
    assert "since this page opened" in asked and setting() == (("lean",), 80)
    asked.send(**sent)
    assert setting() in [(("solo",), 80), (("lean",), 1)]


@pytest.mark.parametrize("across", [0, 1])
def test_a_list_action_is_refused_for_movies_that_have_moved_since(project, lead, across):
    moved, other = (bare_movie(project, 1, name) for name in "ab")
    old = Tab(lead, MOVIES)
    admin_tab(lead, moved).send(split="test")
    chosen = {"action": "move_to_val", "select_across": across}

    fresh = old.send(**chosen, _selected_action=other.pk if across else [moved.pk, other.pk])
    assert "since the list was shown" in fresh and splits() == {"a": "test", "b": "train"}

    old.send(action="move_to_val", _selected_action=other.pk)
    assert splits() == {"a": "test", "b": "val"}
    Tab(lead, MOVIES).send(**chosen, _selected_action=moved.pk)
    assert splits() == {"a": "val", "b": "val"}


def test_a_job_that_was_cancelled_since_is_not_retried_but_one_that_merely_ran_is_no_obstacle(project, lead):
    recount_later([bare_movie(project, 1)])
    chosen = {"_selected_action": Job.objects.get().pk}
    old = Tab(lead, "/admin/jobs/job/")
    Job.objects.update(state="failed")
    assert "queued again: 1" in old.send(action="retry_jobs", **chosen)

    old = Tab(lead, "/admin/jobs/job/")
    Tab(lead, "/admin/jobs/job/").send(action="cancel_jobs", **chosen)
    old.send(action="retry_jobs", **chosen)
    assert Job.objects.get().state == "cancelled"


def test_a_seeded_split_is_applied_only_as_it_was_previewed(project, lead):
    movies = [bare_movie(project, 0, f"m{n}", group="pair" if n < 2 else "") for n in range(6)]
    preview = Tab(lead, MOVIES).send(action="split_by_seed", _selected_action=movies[0].pk, select_across=1)
    bare_movie(project, 0, "late")

    again = preview.send(apply=0)
    assert "changed since you were asked" in again and set(splits().values()) == {"train"}
    again.send(apply=0)
    assert set(splits().values()) == {"train", "val", "test"}


def test_a_deletion_takes_no_movie_that_came_after_the_question(project, lead):
    asked = Tab(lead, f"/admin/projects/project/{project.pk}/delete/")
    bare_movie(project, 1)
    again = asked.send()
    assert "changed since you were asked" in again and Movie.objects.exists()
    again.send()
    assert not Project.objects.exists()


def test_an_old_page_does_not_replace_a_model_that_has_been_chosen_since(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    release = freeze_now(project, "v1")
    mine, theirs = finished_run(project, release), finished_run(project, release)
    page, listing = Tab(lead, f"/p/lab/train/{mine.pk}/"), Tab(lead, "/admin/training/run/")
    lead.post(f"/p/lab/train/{theirs.pk}/suggest/")

    listing.send(action="switch", _selected_action=mine.pk)
    again = page.send(f"/p/lab/train/{mine.pk}/suggest/")
    assert now(project, "action_model") == (theirs.weights,)
    again.send(f"/p/lab/train/{mine.pk}/suggest/")
    assert now(project, "action_model") == (mine.weights,)


def test_a_preset_for_one_split_is_named_and_working_alone_replaces_it(project, cast, lead):
    place_people(bare_movie(project, 1))
    admin_tab(lead, project).send(preset="solo", train_preset="paper")
    finish(cast.annotators[:1], STAND)
    for page in ("/", "/p/lab/", "/p/lab/protocol/", "/admin/projects/project/"):
        assert "Paper for training, Solo for validation and test" in lead.get(page).text

    overview = Tab(lead, "/p/lab/protocol/").send(working="alone")
    drain("labels")
    assert "Solo: one person labels" in overview and "too small" not in overview
    assert truth() == {0: [STAND]}
