import re
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from projects import invitations
from projects.models import Invitation, Project
from projects.new_project import create_project
from tercet.cli import main
from tests.frontend.tabs import Tab, admin_tab
from tests.security.world import script_of
from tests.support.scenes import PASSWORD, Person

NEW = "another long password"


def sign_up(client, link, name="newcomer", password=PASSWORD):
    return client.post(link, {"username": name, "password1": password, "password2": password})


def sign_in(name, password=PASSWORD):
    return Client().post("/login/", {"username": name, "password": password})


def secret_on(response):
    return re.search(r'id="secret" value="([^"]+)"', response.text)[1]


def test_the_first_visitor_becomes_the_admin_and_the_link_then_says_what_to_do(db, client):
    link = invitations.first_admin_link()
    assert sign_up(client, link).url == "/"
    assert client.get("/admin/").status_code == 200

    again = sign_up(Client(), link, "second")
    assert again.status_code == 410
    assert "ask an admin for a new link" in again.text
    assert User.objects.count() == 1


@pytest.mark.parametrize(("working", "preset"), [("alone", "solo"), ("team", "standard")])
def test_the_first_admin_is_asked_alone_or_team_about_a_project_made_from_the_shell(
    db, client, working, preset
):
    create_project("default")
    question = sign_up(client, invitations.first_admin_link()).url
    assert "alone, or with a team?" in client.get(question).text
    assert client.post(question, {"working": working, "preset": "standard"}).url == "/p/default/"
    assert Project.objects.get().preset == preset


@pytest.mark.parametrize("role", ["annotator", "reviewer", "researcher"])
def test_an_invitation_gives_its_role_and_no_more(cast, client, role):
    page = cast.admin.client.post("/p/lab/invite/", {"role": role}, follow=True)
    assert sign_up(client, secret_on(page)).url == "/p/lab/"
    user = User.objects.get(username="newcomer")
    assert (user.memberships.get().role, user.is_superuser) == (role, False)
    assert client.get("/admin/", follow=True).status_code == 403
    assert "/join/" not in cast.admin.client.get("/p/lab/").text


def test_invitations_use_the_sites_address(cast, settings):
    settings.SITE_URL = "https://labels.example.org"
    page = cast.admin.client.post("/p/lab/invite/", {"role": "admin"}, follow=True)
    assert secret_on(page).startswith("https://labels.example.org/join/")


def test_a_weak_password_or_a_taken_name_does_not_use_up_the_link(project, cast, client):
    link = invitations.invite(project, "annotator")
    assert "too common" in sign_up(client, link, password="password").text
    assert "already exists" in sign_up(client, link, name="Admin").text
    assert sign_up(client, link).status_code == 302


def test_an_expired_link_makes_no_account(project, client):
    link = invitations.invite(project, "annotator")
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert sign_up(client, link).status_code == 410
    assert not User.objects.exists()


def test_someone_with_an_account_joins_a_second_project_but_an_admin_cannot_waste_the_link(cast):
    link = invitations.invite(create_project("other"), "reviewer")
    assert "still unused" in cast.admin.client.post(link).text
    assert cast.researcher.client.post(link).url == "/p/other/"
    assert {member.role for member in cast.researcher.user.memberships.all()} == {"researcher", "reviewer"}


def test_the_admin_uses_the_one_sign_in_page(db, client):
    assert client.get("/admin/movies/movie/", follow=True).redirect_chain[-1][0] == (
        "/login/?next=/admin/movies/movie/"
    )


def test_a_reset_link_works_once_and_ends_a_lockout(cast, client):
    for _ in range(10):
        locked = sign_in("researcher", "wrong")
    assert locked.status_code == sign_in("researcher").status_code == 429
    assert "Too many wrong passwords" in locked.text

    link = secret_on(cast.admin.client.get(f"/admin/auth/user/{cast.researcher.user.pk}/change/"))
    client.post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})
    assert "no longer works" in Client().get(link, follow=True).text
    assert sign_in("researcher", NEW).status_code == 302


def test_a_lone_admin_sets_a_new_password_from_the_shell(cast):
    assert "Admins: admin." in CliRunner().invoke(main, ["password", "nobody"]).output
    assert "too short" in CliRunner().invoke(main, ["password", "admin"], input="x\nx\n").output
    assert CliRunner().invoke(main, ["password", "admin"], input=f"{NEW}\n{NEW}\n").exit_code == 0
    assert sign_in("admin", NEW).status_code == 302


def test_changing_the_password_keeps_the_session_and_signing_out_ends_it(cast):
    client = cast.researcher.client
    client.post("/account/password/", {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW})
    assert client.get("/account/").status_code == 200
    assert sign_in("researcher").status_code == 200
    client.post("/logout/")
    assert client.get("/account/").status_code == 302


def test_a_token_is_shown_once_and_works_until_its_owner_revokes_it(cast):
    client = cast.researcher.client
    secret = secret_on(client.post("/account/", {"name": "script"}, follow=True))
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in client.get("/account/").text
    assert script.get("/api/projects/lab/vocabulary").status_code == 200

    revoke = f"/account/tokens/{cast.researcher.user.api_tokens.get().pk}/revoke/"
    assert cast.annotators[0].client.post(revoke).status_code == 404
    client.post(revoke)
    assert script.get("/api/projects/lab/vocabulary").status_code == 401


def test_error_pages_explain_themselves(cast, monkeypatch):
    assert "There is nothing here" in cast.admin.client.get("/p/missing/").text
    assert "Your role, researcher, may not label" in cast.researcher.client.get("/p/lab/label/").text
    assert "out of date" in Client(enforce_csrf_checks=True).post("/login/").text

    monkeypatch.setattr("frontend.views.project.visible_projects", None)
    cast.admin.client.raise_request_exception = False
    assert "Something went wrong" in cast.admin.client.get("/").text


@pytest.mark.parametrize(
    ("role", "offered", "lost"),
    [("researcher", "annotator", "use the dataset"), ("reviewer", "researcher", "label or review answers")],
)
def test_a_link_takes_a_role_away_only_from_someone_who_chooses_that(project, role, offered, lost):
    person, link = Person(project, "member", role), invitations.invite(project, offered)
    assert f"no longer {lost}" in person.client.post(link).text
    assert (project.members.get().role, Invitation.objects.count()) == (role, 1)
    person.client.post(link, {"give_up": role})
    assert project.members.get().role == offered


def test_a_link_promotes_an_annotator_without_a_question(project):
    Person(project, "member", "annotator").client.post(invitations.invite(project, "reviewer"))
    assert project.members.get().role == "reviewer"


@pytest.mark.parametrize("loss", [{"is_superuser": None}, {"is_active": None}])
def test_a_reset_link_ends_with_the_rights_of_the_admin_who_saw_it(project, cast, client, loss):
    former = Person(project, "former")
    kept, sent = (secret_on(admin_tab(a.client, cast.researcher.user).page) for a in (former, cast.admin))
    opened = client.get(kept).url

    admin_tab(cast.admin.client, former.user).send(**loss)

    assert "no longer works" in client.post(opened, {"new_password1": NEW, "new_password2": NEW}).text
    assert "New password for researcher" in Client().get(sent, follow=True).text


@pytest.mark.parametrize("way", ["link", "shell", "admin"])
def test_a_reset_revokes_the_accounts_tokens(cast, client, way):
    user, script, others = cast.researcher.user, script_of(cast.researcher), script_of(cast.admin)
    if way == "link":
        link = secret_on(admin_tab(cast.admin.client, user).page)
        client.post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})
    elif way == "shell":
        CliRunner().invoke(main, ["password", "Researcher"], input=f"{NEW}\n{NEW}\n")
    else:
        Tab(cast.admin.client, f"/admin/auth/user/{user.pk}/password/").send(password1=NEW, password2=NEW)
    assert [caller.get("/api/projects").status_code for caller in (script, others)] == [401, 200]
    assert sign_in("researcher", NEW).status_code == 302


SPELLINGS = ["ZOË", "zoe\u0308", "\u00a0Ｚoë", "Zo\u200bë"]


@pytest.mark.parametrize("name", SPELLINGS)
def test_any_spelling_of_a_name_finds_its_account_and_cannot_make_another(project, cast, client, name):
    zoe, lead = Person(project, "Zoë", "annotator").user, cast.admin.client
    assert sign_in(name).wsgi_request.user == zoe
    assert "“Zoë” already exists" in sign_up(client, invitations.invite(project, "annotator"), name).text
    assert "“Zoë” already exists" in sign_up(lead, "/admin/auth/user/add/", name).text
    assert "“Zoë” already exists" in admin_tab(lead, cast.researcher.user).send(username=name)
    for listing in ("auth/user", "projects/membership"):
        assert lead.get(f"/admin/{listing}/", {"q": name}).context["cl"].result_count == 1


@pytest.mark.parametrize("exists", [True, False])
def test_all_spellings_of_a_name_share_one_lockout(project, exists):
    if exists:
        Person(project, "Zoë")
    assert [sign_in(name, "wrong").status_code for name in (SPELLINGS * 3)[:10]] == [200] * 9 + [429]
    assert sign_in("Zoë").status_code == 429


def test_stored_accounts_whose_names_now_collide_stay_apart(project, cast):
    names = ["Zoë", "zoë"]
    users = [Person(project, name, "annotator").user for name in names]
    assert [sign_in(name).wsgi_request.user for name in names] == users
    assert sign_in("zoe\u0308").wsgi_request.user == users[1]

    for _ in range(9):
        sign_in("Zoë", "wrong")
    sign_in("zoë")  # which must not wipe the other's count
    assert sign_in("Zoë", "wrong").status_code == 429

    assert "could be Zoë or zoë" in CliRunner().invoke(main, ["password", "ZOË"]).output
    for user in users:
        admin_tab(cast.admin.client, user).send(is_active=None)
    assert sorted(User.objects.filter(is_active=False).values_list("username", flat=True)) == sorted(names)


@pytest.mark.parametrize(
    ("arguments", "published", "address"),
    [
        (["--port", "8123"], "", "127.0.0.1:8123"),
        (["--host", "::", "--port", "8123"], "", "[::1]:8123"),
        (["--host", "0.0.0.0"], "0.0.0.0:9000", "127.0.0.1:9000"),
    ],
)
def test_invite_prints_the_address_at_which_the_site_was_started(
    db, settings, tmp_path, monkeypatch, arguments, published, address
):
    settings.DATA_FOLDER = settings.MEDIA_ROOT = tmp_path
    for step in (
        "tercet.processes.web.serve",
        "tercet.processes.web.refuse_busy_port",
        "django.db.connections.close_all",
    ):
        monkeypatch.setattr(step, lambda *arguments: None)
    monkeypatch.setenv("TERCET_PUBLISHED", published)
    monkeypatch.setenv("TERCET_LOG", "warning")
    CliRunner().invoke(main, ["serve", *arguments], catch_exceptions=False)
    assert CliRunner().invoke(main, ["invite"]).stdout.startswith(f"http://{address}/join/")
