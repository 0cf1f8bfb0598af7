from playwright.sync_api import expect

from tests.releases.importing import LEFT, WALKING, written
from tests.scenes import drain, truth


def test_an_admin_corrects_a_refused_upload_previews_it_and_imports(live_server, cast, page, tmp_path):
    def preview(*files):
        page.get_by_label("Files").set_input_files(files)
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("heading", name="Reading the files")).to_be_visible()
        drain("labels")

    labels = written(tmp_path, "labels.csv", [*WALKING, f"hall,0,{LEFT},90,7"])
    names = written(tmp_path, "map.pbtxt", 'item { name: "<b>juggle" id: 90 }')
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/import/")

    preview(labels)
    expect(page.get_by_text("labels.csv, line 4: the action id 90")).to_be_visible()
    page.get_by_role("button", name="Choose other files").click()
    preview(labels, names)
    expect(page.get_by_text("1 new action: '<b>juggle'")).to_be_visible()
    assert truth() == {}

    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("heading", name="Importing", exact=True)).to_be_visible()
    drain("labels")
    page.get_by_role("link", name="Import more").click()
    assert truth() == {0: [14, 90], 1: [14], 2: [14]}
