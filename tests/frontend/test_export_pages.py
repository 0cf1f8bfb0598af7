from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from consensus.models import Truth
from releases.freeze import freeze_now
from tests.support.scenes import LEFT, RIGHT, STAND, TALK, bare_movie, drain, finish, place_people, use_preset


@pytest.fixture
def visit(live_server, project, cast, film, page):
    """Opens a page as the researcher, in a project with one movie labelled and another not begun."""
    use_preset(project, "solo")
    film(2, [LEFT, RIGHT])
    finish([cast.admin], STAND, TALK)
    place_people(bare_movie(project, 3, "yard", split="val"), stage="boxes")
    session = cast.researcher.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    return lambda path: page.goto(live_server.url + path)


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.suggested_filename, ZipFile(download.value.path())


def test_a_researcher_freezes_a_release_and_downloads_it_with_frames(visit, page):
    visit("/p/lab/export/")
    expect(page.get_by_text("Left out of validation: 3 with boxes still to check.")).to_be_visible()
    expect(page.get_by_label("Include the frames")).to_be_hidden()
    name, archive = downloaded(page, page.get_by_role("button", name="Download"))
    assert (name, len(archive.read("train.csv").splitlines())) == ("lab-ava.zip", 8)

    page.get_by_role("link", name="Freeze a version").click()
    page.get_by_label("Name").fill("v1.0")
    page.get_by_role("button", name="Freeze").click()
    expect(page.get_by_text("A worker is freezing it.")).to_be_visible()
    drain("labels")
    page.get_by_role("main").get_by_role("link", name="Export").click()  # appears without a reload

    page.get_by_label("SlowFast bundle").check()
    page.get_by_label("Include the frames").check()
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_text("Estimated size")).to_be_visible()
    name, archive = downloaded(page, page.get_by_role("link", name="Download"))
    assert name == "lab-v1.0-slowfast.zip"
    assert {"datasheet.md", "config.yaml", "frames/movie0/movie0_000061.jpg"} <= set(archive.namelist())


def test_the_export_pages_are_accessible_and_keep_text_as_text(visit, page, project, accessibility_faults):
    project.labels.filter(number=TALK).update(name="<b>talk</b>")
    freeze_now(project, "v1", "Filmed <i>with consent</i>.")
    Truth.objects.filter(label__number=TALK).delete()

    for path in (
        "",
        "download?format=slowfast&frames=on",
        "releases/",
        "releases/v1/",
        "releases/v1/changes/",
    ):
        visit(f"/p/lab/export/{path}")
        assert accessibility_faults(page) == [], path
        assert page.locator("main b, main i").count() == 0
    expect(page.get_by_role("row", name="<b>talk</b> 4 0 −4 0")).to_be_visible()
