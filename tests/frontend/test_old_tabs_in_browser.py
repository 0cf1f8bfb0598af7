"""Double clicks, Back, and pages that stay open while their subject or their login goes."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from pipeline.ingest.intake import delete_movie
from projects.models import Project
from tests.support.scenes import PASSWORD, STAND, Person, bare_movie
from tests.support.videos import make_video

WELL_PAST_A_REFRESH_MS = 60_000


@pytest.fixture
def visit(live_server, project, page):
    def open_as(person, path):
        session = person.client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(live_server.url + path)
        return page

    return open_as


def sign_in(tab, name):
    tab.get_by_label("Username").fill(name)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("button", name="Sign out").wait_for()


def test_a_double_click_and_then_back_and_again_make_one_project(cast, visit):
    page = visit(cast.admin, "/new/")
    page.get_by_role("textbox", name="Name").fill("Ward")
    page.get_by_label("Alone:").check()
    page.get_by_role("button", name="Create project").dblclick()
    page.wait_for_url("**/p/ward/")

    page.go_back()
    page.get_by_role("button", name="Create project").click()

    page.get_by_text("You had already sent that form").wait_for()
    assert page.url.endswith("/p/ward/") and Project.objects.filter(name="Ward").count() == 1


def test_the_second_click_of_a_double_click_presses_nothing_on_the_next_page(cast, visit):
    page = visit(cast.admin, "/p/lab/team/")
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.sent = true; })")
    page.get_by_role("button", name="Make an invitation link").hover()
    for count in (2, 1):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        assert page.evaluate("Boolean(window.sent)") == (count == 1)


def test_an_admin_form_keeps_a_later_change_and_shows_a_clash(project, cast, visit):
    label = project.labels.filter(number=STAND)
    label.update(definition="On both\nfeet.")
    page = visit(cast.admin, f"/admin/projects/label/{label.get().pk}/change/")
    label.update(name="standing", definition="Upright.")
    page.get_by_label("Name").fill("stood")
    page.get_by_role("button", name="Save", exact=True).click()

    page.get_by_text("This was changed to “standing”").wait_for()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was changed successfully").wait_for()
    assert label.values_list("name", "definition").get() == ("stood", "Upright.")


def test_going_back_to_a_saved_admin_form_and_saving_undoes_nothing(project, cast, visit):
    page = visit(cast.admin, f"/admin/projects/project/{project.pk}/change/")
    page.get_by_role("textbox", name="Name").fill("Ward")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was changed successfully").wait_for()
    Project.objects.update(name="Yard", preset="lean")

    page.go_back()
    page.get_by_label("Subject class").fill("dog")
    page.get_by_role("button", name="Save", exact=True).click()

    page.get_by_text("was changed successfully").wait_for()
    assert Project.objects.values_list("name", "preset", "subject").get() == ("Yard", "lean", "dog")


@pytest.mark.parametrize(
    ("loss", "said"),
    [
        ("movie", "This has been deleted"),
        ("membership", "no longer in its project"),
        ("login", "You have been signed out"),
        ("other user", "Someone else has signed in"),
    ],
)
def test_a_live_page_says_what_has_gone_and_stops_asking(project, cast, visit, page, loss, said):
    movie, person = bare_movie(project, 1), cast.researcher
    page.clock.install()
    visit(person, f"/p/lab/movies/{movie.pk}/")
    other = {
        "name": "sessionid",
        "value": cast.admin.client.cookies["sessionid"].value,
        "url": page.url.split("/p/")[0],
    }
    {
        "movie": lambda: delete_movie(movie.pk),
        "membership": person.user.memberships.all().delete,
        "login": Session.objects.all().delete,
        "other user": lambda: page.context.add_cookies([other]),
    }[loss]()

    expect(page.get_by_role("alert")).to_contain_text(said)
    page.evaluate("window.asked = 0; window.fetch = () => window.asked++; 0")
    page.clock.run_for(WELL_PAST_A_REFRESH_MS)
    assert page.evaluate("window.asked") == 0


def test_an_upload_waits_for_its_sender_to_sign_in_again(project, visit, tmp_path):
    page = visit(Person(project, "admin"), "/p/lab/")
    Session.objects.all().delete()
    page.get_by_label("Choose videos").set_input_files(make_video(tmp_path / "a.mp4", 1))
    page.get_by_text("Waiting for you to sign in again").wait_for()

    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    sign_in(opened.value, "ADMIN")

    page.get_by_text("1 added").wait_for()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Sign out").click()  # with the new token
    page.wait_for_url("**/login/**")


def test_a_saved_form_that_comes_back_out_of_the_browsers_memory_is_read_again(project, cast, visit):
    page = visit(cast.admin, "/p/lab/vocabulary/")
    page.evaluate("addEventListener('submit', (event) => event.preventDefault())")
    page.get_by_role("button", name="Save and continue").click()
    project.groups.update(limit=7)
    # Playwright turns that memory off.
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(page.get_by_label("At most").first).to_have_value("7")
