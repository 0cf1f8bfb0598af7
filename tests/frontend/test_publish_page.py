from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from movies.models import Movie
from releases.freeze import freeze_now
from tests.support.scenes import STAND, Person, bare_movie, finish, place_people, use_preset


@pytest.mark.django_db(transaction=True)
def test_a_researcher_chooses_the_terms_and_downloads_a_release_to_publish(
    live_server, project, page, accessibility_faults
):
    admin = Person(project, "admin")
    use_preset(project, "solo")
    place_people(bare_movie(project, 2, "hall"))
    finish([admin], STAND)
    Movie.objects.update(columns={"patient": "Private", "room": "north"})
    freeze_now(project, "v1")
    cookie = admin.client.cookies["sessionid"]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])

    page.goto(f"{live_server.url}/p/lab/export/releases/v1/")
    page.get_by_role("link", name="Get ready to publish").click()
    expect(page.get_by_label("Licence")).to_have_value("")
    page.get_by_label("Licence").select_option("CC-BY-4.0")
    page.get_by_label("Authors").fill("One, Two, Three")
    page.get_by_label("room").check()
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_text("is not one author")).to_be_visible()
    assert not accessibility_faults(page)
    page.get_by_label("Authors").fill("Family, Given\n\nThe lab")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()

    with ZipFile(download.value.path()) as archive:
        assert archive.read("tables/movies.csv") == b'"video_id","split","room"\n"hall","train","north"\n'
        assert b'- name: "The lab"' in archive.read("CITATION.cff")
