"""Pushing a model's detections on the page, and watching them."""

from playwright.sync_api import expect

from tests.pushed.pushing import HEADER, LEFT, RIGHT
from tests.support.scenes import drain


def test_a_file_is_pushed_watched_at_a_lower_threshold_and_deleted(
    live_server, cast, film, page, accessibility_faults, tmp_path
):
    movie = film(4)
    rows = [f"{movie},{at},{LEFT},1,0.9,walk,0.8\n{movie},{at},{RIGHT},2,0.3,sit,0.4" for at in range(4)]
    (tmp_path / "mine.csv").write_text("\n".join([HEADER, *rows]))
    session = cast.admin.client.cookies["sessionid"]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/train/pushed/")
    page.get_by_label("Name").fill("SlowFast")
    page.locator("[type=file]").set_input_files(tmp_path / "mine.csv")
    page.get_by_role("button", name="Push").click()
    expect(page.get_by_text("Being read")).to_be_visible()
    drain("labels")
    page.reload()
    assert not accessibility_faults(page)

    page.get_by_role("link", name=movie.name).click()
    expect(page.locator(".lane.model .bout")).to_have_count(1)
    page.get_by_label("scored at least").fill("0.2")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator(".lane.model .bout")).to_have_count(2)
    assert not accessibility_faults(page)

    page.get_by_role("link", name="Pushed models").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing has been pushed")).to_be_visible()
