import pytest
from playwright.sync_api import expect

from pipeline.ingest.intake import add_movie
from projects import invitations
from projects.models import Project
from tests.support.scenes import PASSWORD, Person, drain
from tests.support.stored import source_path
from tests.support.videos import make_video

PIECE = 8 * 2**20


@pytest.fixture
def admin_page(live_server, project, page):
    session = Person(project, "admin").client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return page


def test_from_the_first_link_to_a_folder_of_movies_and_an_invitation(live_server, page, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    folder = tmp_path / "footage"
    (folder / "day 2").mkdir(parents=True)
    first = make_video(folder / "a.mp4", 1)
    make_video(folder / "day 2" / "b.MOV", 2)
    (folder / "copy of a.mp4").write_bytes(first.read_bytes())
    for name in ("<b>broken.mp4", "notes.txt", "._a.mp4"):
        (folder / name).write_text("not a video")

    page.goto(live_server.url + invitations.first_admin_link())
    page.get_by_label("Username").fill("lead")
    for field in page.get_by_label("password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="New project").click()
    page.get_by_role("textbox", name="Name").fill("Ward")
    expect(page.get_by_label("One action a line")).to_be_hidden()
    page.get_by_label("With a team:").check()
    page.get_by_label("Lean:").check()
    page.get_by_label("My own").check()
    page.get_by_label("One action a line").fill("wash\nfeed")
    page.get_by_role("button", name="Create project").click()
    page.get_by_label("Everyone needs one").check()
    page.get_by_role("button", name="Save and continue").click()

    page.get_by_text("Split, group and window").click()
    page.get_by_label("Split", exact=True).select_option("test")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_text("2 added, 1 already here, 1 refused").wait_for()
    expect(page.locator("#uploads .success a")).to_have_text(["Added to the test split"] * 2)
    expect(page.locator("#uploads .error")).to_contain_text("<b>broken.mp4")
    page.locator("#movies").get_by_role("link", name="b", exact=True).wait_for()
    project = Project.objects.get()
    assert (project.preset, project.groups.get().required) == ("lean", True)
    assert sorted(project.movies.values_list("name", "split")) == [("a", "test"), ("b", "test")]

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Team", exact=True).click()
    page.get_by_role("button", name="Make an invitation link").click()
    page.locator("input[readonly]").wait_for()
    page.wait_for_load_state()  # the button's script comes after it
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").startswith(f"{live_server.url}/join/")


def test_an_upload_survives_a_reload_and_a_dropped_connection(live_server, project, admin_page, tmp_path):
    page, video = admin_page, make_video(tmp_path / "long.mp4", 1)
    with video.open("ab") as file:  # padding that MP4 allows
        file.write(PIECE.to_bytes(4) + b"free" + bytes(range(256)) * (PIECE // 256))
        file.truncate(file.tell() - 8)
    page.route(f"**/uploads/*?offset={PIECE}", lambda route: route.abort())
    page.on("dialog", lambda leaving: leaving.accept())
    page.goto(f"{live_server.url}/p/lab/")
    page.get_by_label("Choose videos").set_input_files(video)
    page.get_by_text("The connection dropped").wait_for()

    page.reload()
    expect(page.locator("#uploads")).to_contain_text("Stopped at 8.0")
    offsets = set()
    page.on("request", lambda request: request.method == "PUT" and offsets.add(request.url.split("=")[1]))
    page.get_by_label("Choose videos").set_input_files(video)
    page.get_by_text("The connection dropped").wait_for()
    page.unroute_all()
    page.get_by_text("1 added").wait_for()
    expect(page.locator("#uploads li")).to_have_count(1)
    assert offsets == {str(PIECE)}
    assert source_path(project.movies.get()).read_bytes() == video.read_bytes()


def test_a_video_chosen_before_the_pages_script_arrives_is_sent(live_server, admin_page, tmp_path):
    admin_page.route("**/upload.js", lambda route: None)
    admin_page.goto(f"{live_server.url}/p/lab/", wait_until="commit")
    admin_page.get_by_label("Choose videos").set_input_files(make_video(tmp_path / "a.mp4", 1))

    admin_page.unroute_all()  # which lets it through

    admin_page.get_by_text("1 added").wait_for()


def test_a_movies_page_follows_the_worker_without_a_reload(live_server, project, admin_page, tmp_path):
    movie = add_movie(project, make_video(tmp_path / "clip.mp4", 3))
    admin_page.goto(f"{live_server.url}/p/lab/movies/{movie.pk}/")
    expect(admin_page.get_by_role("progressbar", name="Cut")).to_have_attribute("value", "0")
    drain("media")
    admin_page.locator("#player video").wait_for()
    expect(admin_page.get_by_role("progressbar", name="Cut")).to_have_attribute("value", "3")


def test_pages_are_accessible_and_fit_a_phone(live_server, film, admin_page, accessibility_faults):
    movie = film(2)
    admin_page.set_viewport_size({"width": 390, "height": 720})
    pages = ["login/", "new/", "account/", "p/lab/", "p/lab/vocabulary/", f"p/lab/movies/{movie.pk}/"]
    for path in [*pages, "admin/movies/movie/"]:
        admin_page.goto(f"{live_server.url}/{path}")
        assert accessibility_faults(admin_page) == [], path
        assert admin_page.evaluate("document.documentElement.scrollWidth") <= 390, path
    admin_page.get_by_role("link", name=movie.name).click()  # a form, to hold it to the security policy
    admin_page.get_by_role("button", name="Save", exact=True).click()
    admin_page.get_by_text("was changed successfully").wait_for()
