"""A form that is sent twice is acted on once, and the repeat leads where the first did."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from evaluation.models import Score
from frontend.views.accounts import reset_link
from projects.invitations import invite
from projects.models import AuditEntry, Invitation, Project
from projects.new_project import create_project
from releases.freeze import freeze_now
from tests.frontend.tabs import Tab
from tests.support.scenes import PASSWORD, STAND, bare_movie, finish, place_people
from tests.training.colours import coloured_movie
from tests.training.conftest import colour_recipe  # noqa: F401

NEW_PROJECT = {"name": "Ward", "working": "alone"}
REPEATED = "You had already sent that form"
NEW = "another long password"


@pytest.fixture
def lead(cast):
    cast.admin.client.handler.enforce_csrf_checks = True
    return cast.admin.client


def test_a_project_is_made_and_recorded_once_and_a_fresh_page_makes_another(lead):
    tab = Tab(lead, "/new/")
    assert tab.post(**NEW_PROJECT).url == tab.post(**NEW_PROJECT).url == "/p/ward/"
    assert REPEATED in lead.get("/p/ward/").text
    assert AuditEntry.objects.count() == 1
    assert tab.post(**NEW_PROJECT | {"name": "Yard"}).url == "/p/yard/"
    assert Tab(lead, "/new/").post(**NEW_PROJECT).url == "/p/ward-2/"


def test_a_repeat_that_arrives_while_the_first_is_at_work_waits_for_it(transactional_db, lead, monkeypatch):
    from tercet.middleware import repeats

    tab, lock, arrivals = Tab(lead, "/new/"), repeats.site_lock, threading.Barrier(2)
    monkeypatch.setattr(repeats, "site_lock", lambda name: (arrivals.wait(60), lock(name))[1])

    def click(_):
        browser = Client(enforce_csrf_checks=True)
        browser.cookies = deepcopy(lead.cookies)
        try:
            return browser.post("/new/", tab.fields | NEW_PROJECT).url
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(click, range(2))) == ["/p/ward/"] * 2
    assert Project.objects.filter(name="Ward").count() == 1


@pytest.mark.usefixtures("colour_recipe")
def test_training_is_started_once(project, lead, tmp_path):
    for split in ("train", "train", "val"):
        coloured_movie(project, tmp_path, split)
    freeze_now(project, "v1")
    warned = Tab(lead, "/p/lab/train/").send(recipe="colours")
    assert warned.post().url == warned.post().url == f"/p/lab/train/{project.runs.get().pk}/"


def test_a_file_is_scored_once_but_a_mended_one_of_the_same_name_and_size_again(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    tab = Tab(lead, "/p/lab/scores/")

    def upload(score):
        row = f"movie,0,0.1,0.1,0.4,0.9,{STAND},{score}\n".encode()
        return tab.post(file=SimpleUploadedFile("found.csv", row)).url

    assert upload(0.9) == upload(0.9) != upload(0.8)
    assert Score.objects.count() == 2


@pytest.mark.parametrize("form", ["release", "label", "deletion", "token"])
def test_a_success_is_not_reported_as_an_error(project, cast, lead, form):
    movie = place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    lead.post("/account/", Tab(lead, "/account/").fields | {"name": "script"})
    page, to, sent = {
        "release": ("/p/lab/export/releases/", None, {"name": "v1"}),
        "label": ("/admin/projects/label/add/", None, {"name": "mop", "group": project.groups.first().pk}),
        "deletion": (f"/admin/movies/movie/{movie.pk}/delete/", None, {"sure": "on"}),
        "token": ("/account/", f"/account/tokens/{cast.admin.user.api_tokens.get().pk}/revoke/", {}),
    }[form]
    tab = Tab(lead, page)
    first, second = tab.post(to, **sent), tab.post(to, **sent)
    assert (first.status_code, second.status_code, second.url) == (302, 302, first.url)


def test_a_repeat_does_not_redo_what_has_been_taken_back_and_says_so(project, cast, lead):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    page = f"/p/lab/quality/annotators/{cast.annotators[0].user.pk}/"
    old = Tab(lead, page)
    old.send()
    Tab(lead, page).send(restore="")
    assert "To do it anew, reload" in old.send()
    assert not project.set_aside.exists()


def test_a_form_that_was_refused_can_be_sent_again(project, lead):
    movie = bare_movie(project, 1, has_suggestions=True)
    tab, chosen = Tab(lead, "/admin/movies/movie/"), {"action": "move_to_val", "_selected_action": movie.pk}
    assert "stays in the training split" in tab.send(**chosen)
    project.movies.update(has_suggestions=False)
    tab.send(**chosen)
    assert project.movies.get().split == "val"


def test_one_invitation_is_made_and_shown(lead):
    tab = Tab(lead, "/p/lab/team/")
    tab.post("/p/lab/invite/")
    assert "/join/" in tab.send("/p/lab/invite/")
    assert Invitation.objects.count() == 1


@pytest.mark.parametrize("reply_lost", [True, False])
@pytest.mark.parametrize("form", ["join", "sign in", "change password", "reset"])
def test_forms_that_change_the_session_work_with_the_old_cookies_or_the_new(project, cast, form, reply_lost):
    member = cast.researcher
    browser = member.client if form == "change password" else Client()
    browser.handler.enforce_csrf_checks = True
    new = {"new_password1": NEW, "new_password2": NEW}
    page, sent = {
        "join": (invite(project, "annotator"), {"username": "new", "password1": NEW, "password2": NEW}),
        "sign in": ("/login/", {"username": "researcher", "password": PASSWORD}),
        "change password": ("/account/password/", {"old_password": PASSWORD, **new}),
        "reset": (browser.get(reset_link(member.user)).url, new),
    }[form]
    tab = Tab(browser, page)
    before = deepcopy(browser.cookies)

    first = tab.post(**sent)
    if reply_lost:
        browser.cookies = before

    assert tab.post(**sent).url == first.url
    assert browser.get("/account/").status_code == (302 if form == "reset" else 200)
    assert User.objects.count() == 5 + (form == "join")


def test_signing_in_again_from_the_same_page_after_signing_out_works(cast, client):
    tab = Tab(client, "/login/")
    for _ in range(2):
        assert "Sign out" in tab.send(username="admin", password=PASSWORD)
        client.post("/logout/")


def test_a_sign_in_cannot_be_repeated_from_another_browser(cast):
    tab, other = Tab(Client(), "/login/"), Client(enforce_csrf_checks=True)
    sent = tab.fields | {"username": "admin", "password": PASSWORD}
    tab.post(**sent)
    other.get("/login/")
    assert other.post("/login/", sent).status_code == 403
    assert other.get("/account/").status_code == 302


def test_a_form_sent_after_signing_out_leads_back_to_its_page_and_is_not_taken_as_done(lead):
    create_project("other")
    tab = Tab(lead, "/p/other/")
    del lead.cookies["sessionid"]
    refused = lead.post("/p/other/invite/", tab.fields, headers={"Referer": "http://testserver/p/other/"})
    sign_in = Tab(lead, refused.url)
    assert "You had been signed out" in sign_in and not Invitation.objects.exists()
    assert sign_in.post(username="admin", password=PASSWORD).url == "http://testserver/p/other/"


def test_a_script_that_sends_the_cookies_own_token_means_each_request(lead):
    lead.get("/p/lab/")
    for _ in range(2):
        lead.post(
            "/p/lab/invite/", {"role": "reviewer", "csrfmiddlewaretoken": lead.cookies["csrftoken"].value}
        )
    assert Invitation.objects.count() == 2
