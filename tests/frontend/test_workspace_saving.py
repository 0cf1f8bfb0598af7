"""No answer is lost or doubled, whatever happens to the page, the network, the server or the login."""

import os
from urllib.parse import urlsplit

import pytest
from django.conf import global_settings
from django.contrib.sessions.models import Session
from django.db import connection
from playwright.sync_api import expect

from annotation.models import Answer, Lease
from tests.frontend.driver import Workspace
from tests.support.harness import free_port, running, wait_until
from tests.support.scenes import LEFT, PASSWORD, RIGHT, SIT, STAND, TALK, truth, use_preset


@pytest.fixture
def me(project, cast):
    use_preset(project, "solo")
    return cast.annotators[0]


@pytest.fixture
def work(me, film, open_workspace):
    """Two one-keyframe tasks: one on screen, and one ready behind it."""
    film(1, [LEFT, RIGHT])
    return with_one_ahead(open_workspace(me))


def with_one_ahead(work):
    work.wait_for_next_clip()
    work.page.locator("img[src^='blob:']").first.wait_for(state="attached")  # the two tasks share a still
    return work


def leave(work):
    """Returns the way back, once the server has heard of it."""
    url = work.page.url
    work.page.goto(url.replace("p/lab/label/", "healthz"))
    wait_until(lambda: Lease.objects.count() == 1, "the lease to be given back", 60)
    return url


def sign_in(page, person):
    page.get_by_label("Username").fill(person.user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def expect_unsent(work, text):
    expect(work.page.locator("#saving")).to_contain_text(text)


def test_a_reload_resumes_the_draft(me, film, open_workspace):
    film(3)
    work = open_workspace(me)
    work.press("1", "ArrowRight", "2", "a")

    work.page.reload()

    work.wait_for_stills()
    assert work.position() == 1
    work.press("ArrowRight")
    work.submit()
    assert truth() == {0: [STAND], 1: [SIT, TALK], 2: [SIT, TALK]}


def test_work_goes_on_without_a_network_and_is_sent_when_it_returns(work):
    work.page.context.set_offline(True)

    work.press("1", "Enter")
    work.wait_for("propose")
    work.press("2", "Enter")
    expect_unsent(work, "2 answers unsent")
    work.page.context.set_offline(False)

    work.wait_until_saved()
    assert truth() == {0: [SIT, STAND]}


def test_what_a_closed_tab_had_not_sent_is_sent_by_the_next(work):
    context, url = work.page.context, work.page.url
    work.page.route("**/answers", lambda route: route.abort())
    work.press("1", "Enter")
    expect_unsent(work, "1 answer unsent")

    work.page.close()
    reopened = Workspace(context.new_page(), url)

    reopened.wait_until_saved()
    assert truth() == {0: [STAND]}


def test_leaving_gives_back_the_task_that_was_never_shown(work, cast):
    assert cast.annotators[1].next() is None

    leave(work)

    assert cast.annotators[1].next()["stage"] == "propose"


def test_an_answer_whose_receipt_is_lost_is_stored_once(work):
    def lose_the_receipt(route):
        route.fetch()
        route.abort()

    work.page.route("**/answers", lose_the_receipt, times=1)
    work.propose(["stand"])

    assert (truth(), Answer.objects.count()) == ({0: [STAND]}, 1)


def test_an_answer_waits_out_a_rate_limit_and_is_stored_once(work):
    work.page.route("**/answers", lambda route: route.fulfill(status=429, json={}), times=2)
    work.propose(["stand"])

    assert (truth(), Answer.objects.count()) == ({0: [STAND]}, 1)


def test_an_answer_survives_a_server_restart(me, film, page, tmp_path, settings, transactional_db):
    film(1, [LEFT, RIGHT])
    name = connection.settings_dict["NAME"]
    other_database = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    database = f"sqlite:///{name}" if connection.vendor == "sqlite" else other_database
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS  # as the real server has
    me.user.set_password(PASSWORD)
    me.user.save()
    env = {
        "TERCET_DATA": str(tmp_path),
        "DATABASE_URL": database,
        "DJANGO_SETTINGS_MODULE": "tercet.settings",
    }
    port = free_port()
    with running("serve", port=port, env=env) as site:
        work = Workspace(page, f"{site.url}/p/lab/label/")
        sign_in(page, me)
        with_one_ahead(work)

    work.press("1", "Enter")
    expect_unsent(work, "1 answer unsent")
    with running("serve", port=port, env=env):
        work.wait_until_saved()

    assert truth() == {0: [STAND]}


def test_an_expired_login_keeps_the_answer_and_the_draft_until_signing_in_again(work, me):
    Session.objects.all().delete()

    work.press("1", "Enter")
    expect(work.page.get_by_role("alert")).to_contain_text("You have been signed out. 1 answer kept")
    work.wait_for("propose")
    work.press("2")
    work.page.get_by_role("link", name="Sign in").click()
    sign_in(work.page, me)

    work.submit()
    assert truth() == {0: [SIT, STAND]}


def test_nothing_is_sent_while_someone_else_is_signed_in(work, me, cast, live_server):
    other_tab = work.page.context.new_page()

    def switch_to(person):
        # Were the session deleted, a slow reply to the first tab could clear the next one's cookie.
        other_tab.context.clear_cookies(name="sessionid")
        other_tab.goto(f"{live_server.url}/login/")
        sign_in(other_tab, person)
        other_tab.wait_for_url(lambda url: "login" not in url)

    switch_to(cast.annotators[1])
    work.press("1", "Enter")
    expect(work.page.get_by_role("alert")).to_contain_text("no longer signed in as you")
    assert not Answer.objects.exists()

    switch_to(me)
    work.wait_until_saved()
    assert Answer.objects.get().user == me.user


def test_a_second_tab_takes_the_work_over_and_nothing_is_doubled(work):
    work.press("1")

    second = Workspace(work.page.context.new_page(), work.page.url)
    work.wait_for("elsewhere")
    work.press("Enter")
    second.submit()
    second.propose(["sit"])

    assert (truth(), Answer.objects.count()) == ({0: [SIT, STAND]}, 2)


def test_an_untouched_task_that_was_answered_elsewhere_does_not_come_back(work, me):
    url = leave(work)
    me.do(STAND)

    work.page.goto(url)
    work.propose(["sit"])

    work.wait_for("idle")
    assert (truth(), Answer.objects.count()) == ({0: [SIT, STAND]}, 2)
    expect(work.page.get_by_role("alert")).to_be_empty()


def test_whoever_edited_a_task_that_was_answered_elsewhere_is_told_once(work, me):
    work.press("3")
    url = leave(work)
    me.do(STAND)

    work.page.goto(url)
    expect(work.page.get_by_role("alert")).to_contain_text("Your edits could not count")
    work.wait_for_stills()
    assert work.chosen() == []

    work.page.reload()
    work.wait_for_stills()
    expect(work.page.get_by_role("alert")).to_be_empty()


def test_a_draft_whose_lease_went_to_another_browser_is_resumed_and_not_asked_twice(work, me):
    work.press("1")
    url = leave(work)
    me.next()

    work.page.goto(url)
    with_one_ahead(work).submit()
    work.propose(["sit"])

    work.wait_for("idle")
    assert (truth(), Answer.objects.count()) == ({0: [SIT, STAND]}, 2)


def test_a_refused_answer_is_kept_shown_and_can_be_fixed(work, project):
    work.press("1", "q", "w")
    project.groups.filter(name="Person-object").update(limit=1)

    work.press("Enter")
    expect(work.page.get_by_role("alert")).to_contain_text("Person-object has 2 labels, and allows 1.")
    work.page.reload()
    work.page.get_by_role("button", name="Open and fix").click()
    expect(work.page.locator(".prompt")).to_contain_text("Person-object takes at most 1 label.")
    work.propose(["stand"])

    assert truth() == {0: [STAND]}
    expect(work.page.get_by_role("alert")).to_be_empty()


def test_a_correction_made_offline_replaces_an_answer_that_is_then_refused(work, project):
    work.page.context.set_offline(True)
    work.press("1", "q", "w", "Enter", "Shift+U")
    expect(work.page.get_by_role("heading", level=1)).to_contain_text("correcting")
    work.press("q", "w", "Enter")
    project.groups.filter(name="Person-object").update(limit=1)

    work.page.context.set_offline(False)

    work.wait_until_saved()
    assert truth() == {0: [STAND]}
