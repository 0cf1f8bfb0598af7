import pytest
from playwright.sync_api import expect

from tests.support.scenes import Person
from tests.support.videos import make_video


def choose(page, folder):
    page.get_by_label("Choose a folder").set_input_files(folder)


def drop(page, folder):
    browser = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": dragged})


@pytest.mark.parametrize("give", [choose, drop])
def test_a_folders_raw_streams_are_added_and_all_else_is_named(live_server, project, page, tmp_path, give):
    folder = tmp_path / "cams"
    folder.mkdir()
    for seconds, name in enumerate(["yard.h264", "door.264", "gate.DAV", "hall.bin", ".lost.h264"], 1):
        make_video(tmp_path / "raw.h264", seconds).rename(folder / name)
    for number in range(12):
        (folder / f"{number:02}.jpg").touch()
    session = Person(project, "admin").client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/")

    give(page, folder)

    expect(page.locator("#upload-summary")).to_have_text("3 added, 14 passed over")
    pictures = ", ".join(f"cams/{number:02}.jpg" for number in range(10)) + " and 2 more"
    expect(page.locator("#uploads .warning span")).to_have_text(
        ["cams/.lost.h264", pictures, "cams/hall.bin"]
    )
    assert set(project.movies.values_list("name", flat=True)) == {"yard", "door", "gate"}
