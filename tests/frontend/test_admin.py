from collections import Counter

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from annotation.models import Answer
from jobs.models import Job
from movies.models import Movie
from pipeline.ingest.intake import add_movie
from projects.models import Project
from projects.new_project import create_project
from releases.freeze import freeze_now
from tests.support.scenes import (
    CARRY,
    STAND,
    TOUCH,
    bare_movie,
    cut_movie,
    drain,
    finish,
    place_people,
    truth,
)
from tests.support.stored import source_path
from tests.support.videos import make_video

MOVIES, LABELS, GROUPS = "/admin/movies/movie/", "/admin/projects/label/", "/admin/projects/labelgroup/"


@pytest.fixture
def lead(cast):
    return cast.admin.client


def edit(client, row, **changes):
    """Sends the row's form as the page filled it in, with `changes`."""
    path = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
    form = client.get(path).context["adminform"].form
    sent = {field.name: field.value() for field in form if field.value() is not None}
    return client.post(path, sent | changes, follow=True).text


def act(client, action, rows, path=MOVIES, **fields):
    sent = {"action": action, "_selected_action": [row.pk for row in rows], **fields}
    return client.post(path, sent, follow=True).text


def splits():
    return dict(Movie.objects.values_list("name", "split"))


def test_every_list_opens_for_an_admin_and_for_nobody_else(project, cast):
    bare_movie(project, 1)
    assert cast.admin.client.get("/admin/").status_code == 200  # its pages load with the site's addresses
    assert Movie in admin.site._registry and admin.site.check(None) == []
    for model in admin.site._registry:
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert cast.admin.client.get(path).status_code == 200
        assert cast.researcher.client.get(path, follow=True).status_code == 403
    assert cast.researcher.client.post(f"/admin/projects/project/{project.pk}/delete/", {"asked": "yes"}).url
    assert Project.objects.exists()


def test_changing_a_preset_recounts_without_losing_answers(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators[:1], STAND)
    edit(lead, project, train_preset="solo")
    drain("labels")
    assert (truth(), Answer.objects.count()) == ({0: [STAND]}, 1)


def test_tightening_a_groups_limit_sends_crowded_people_to_review(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND, CARRY, TOUCH)
    edit(lead, project.groups.get(name="Person-object"), limit=1)
    drain("labels")
    assert truth() == {0: [STAND]}
    assert "Review 1" in lead.get("/p/lab/").text


def test_a_group_of_movies_moves_together(project, lead):
    first, _, loner = (bare_movie(project, 1, name, group=group) for name, group in ["ax", "bx", ("c", "")])
    assert "1 of them to stay with their group" in act(lead, "move_to_test", [first])
    edit(lead, first, split="val")
    assert splits() == {"a": "val", "b": "val", "c": "train"}

    assert "is in the val split" in edit(lead, loner, group="x", split="test")
    assert Movie.objects.get(name="c").group == ""
    edit(lead, loner, group="x")
    assert set(splits().values()) == {"val"}


def test_a_movie_cannot_take_a_name_that_would_break_an_export(project, lead):
    movie, _ = bare_movie(project, 1, "a"), bare_movie(project, 1, "b")
    assert "Another movie" in edit(lead, movie, name="B")
    assert "inner dots" in edit(lead, movie, name="..")
    assert set(splits()) == {"a", "b"}


def test_seeded_splits_are_previewed_and_then_applied_as_shown(project, lead):
    movies = [bare_movie(project, 0, f"m{n}", group="pair" if n < 2 else "") for n in range(20)]
    assert "11 training, 3 validation, 6 test" in act(lead, "split_by_seed", movies[1:])
    assert "Apply seed 8" in act(lead, "split_by_seed", movies[1:], asked="yes", seed=8, apply=0)
    assert set(splits().values()) == {"train"}

    act(lead, "split_by_seed", movies[1:], asked="yes", seed=8, apply=8)
    assert Counter(splits().values()) == {"train": 11, "val": 3, "test": 6}
    assert splits()["m0"] == splits()["m1"]
    elsewhere = bare_movie(create_project("other"), 0)
    assert "movies of one project" in act(lead, "split_by_seed", [movies[0], elsewhere])


def test_deleting_answered_movies_says_what_goes_and_needs_a_tick(project, cast, lead):
    doomed, kept = (place_people(bare_movie(project, 1, name)) for name in "ab")
    finish(cast.annotators, STAND)
    assert "answers</th><td>5</td>" in act(lead, "delete_selected", [doomed], asked="yes")
    assert Movie.objects.count() == 2
    act(lead, "delete_selected", [doomed], asked="yes", sure="on")
    assert (Movie.objects.get(), Answer.objects.count()) == (kept, 5)


def test_deleting_a_project_takes_its_footage_and_leaves_the_accounts(
    project, cast, lead, tmp_path, django_capture_on_commit_callbacks
):
    movie = place_people(cut_movie(project, make_video(tmp_path / "clip.mp4", 1)))
    finish(cast.annotators, STAND)
    release = freeze_now(project, "v1")
    with django_capture_on_commit_callbacks(execute=True):
        lead.post(f"/admin/projects/project/{project.pk}/delete/", {"asked": "yes", "sure": "on"})
    assert not Project.objects.exists()
    assert not source_path(movie).parent.exists()
    assert not default_storage.exists(release.file_name)
    assert User.objects.count() == 5


def test_a_label_added_mid_project_goes_round_the_chosen_movies_only(project, cast, lead):
    chosen, _ = (place_people(bare_movie(project, 1, name)) for name in "ab")
    finish(cast.annotators, STAND)
    group = project.groups.get(name="Person-object")
    assert "already has a label" in lead.post(f"{LABELS}add/", {"name": "Stand", "group": group.pk}).text
    added = lead.post(f"{LABELS}add/", {"name": "mop", "group": group.pk}, follow=True)
    assert "were not asked about it" in added.text

    label = project.labels.get(name="mop", number=81)
    act(lead, "send_round_again", [chosen], asked="yes", label=label.pk)
    drain("labels")
    finish(cast.annotators, STAND, 81)
    assert truth() == {0: [STAND, STAND, 81]}


def test_a_label_is_retired_but_never_deleted_renumbered_or_moved_to_another_project(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    stand = project.labels.get(number=STAND)
    assert "has this shortcut" in edit(lead, stand, shortcut="4")
    assert "valid choice" in edit(lead, stand, group=create_project("other").groups.first().pk)
    edit(lead, stand, is_retired="on", number=99, definition="On both feet.")
    stand.refresh_from_db()
    assert (stand.number, stand.definition, bool(stand.retired)) == (STAND, "On both feet.", True)

    assert lead.post(f"{LABELS}{stand.pk}/delete/", {"post": "yes"}).status_code == 403
    assert lead.post(f"{GROUPS}{stand.group_id}/delete/", {"post": "yes"}).status_code == 403
    assert truth() == {0: [STAND]}


def test_an_empty_group_can_be_added_and_deleted(project, lead):
    assert (
        "already has a group"
        in lead.post(f"{GROUPS}add/", {"project": project.pk, "name": "pose", "limit": 1}).text
    )
    lead.post(f"{GROUPS}add/", {"project": project.pk, "name": "Gaze", "limit": 1})
    lead.post(f"{GROUPS}{project.groups.get(name='Gaze').pk}/delete/", {"post": "yes"})
    assert project.groups.count() == 3


def test_people_are_removed_or_shut_out_and_their_answers_stay(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    removed, barred, promoted = cast.annotators
    lead.post(f"/admin/projects/membership/{removed.user.memberships.get().pk}/delete/", {"post": "yes"})
    edit(lead, barred.user, is_active=False)
    edit(lead, promoted.user, is_superuser=True)
    assert [person.client.get("/p/lab/").status_code for person in (removed, barred)] == [404, 302]
    assert promoted.client.get("/admin/").status_code == 200
    assert lead.post(f"/admin/auth/user/{barred.user.pk}/delete/", {"post": "yes"}).status_code == 403
    assert (truth(), Answer.objects.count()) == ({0: [STAND]}, 5)


def test_an_admin_cannot_lock_themselves_out(cast, lead):
    edit(lead, cast.admin.user, is_active=False, is_superuser=False)
    assert lead.get("/admin/").status_code == 200


def test_jobs_are_cancelled_and_retried(project, lead, tmp_path):
    movie = add_movie(project, make_video(tmp_path / "clip.mp4", 1))
    act(lead, "cancel_jobs", Job.objects.all(), "/admin/jobs/job/")
    drain("media")
    assert "was cancelled" in lead.get(f"/p/lab/movies/{movie.pk}/").text
    act(lead, "retry_jobs", Job.objects.all(), "/admin/jobs/job/")
    drain("media")
    assert movie.keyframes.count() == 1
