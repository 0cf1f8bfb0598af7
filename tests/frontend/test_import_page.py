from playwright.sync_api import expect

from detection.models import Box
from tests.releases.imports import LEFT, WALKING, written
from tests.support.scenes import cut_movie, drain, truth
from tests.support.videos import make_video


def open_imports(live_server, cast, page):
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/import/")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    drain("labels")


def test_an_admin_corrects_a_refused_upload_previews_it_and_imports(live_server, cast, page, tmp_path):
    def preview(*files):
        page.get_by_label("Files").set_input_files(files)
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("heading", name="Reading the files")).to_be_visible()
        drain("labels")

    labels = written(tmp_path, "labels.csv", [*WALKING, f"hall,0,{LEFT},90,7"])
    names = written(tmp_path, "map.pbtxt", 'item { name: "<b>juggle" id: 90 }')
    open_imports(live_server, cast, page)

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


def test_an_admin_chooses_the_movie_and_corrects_columns_until_the_boxes_fit(
    live_server, project, cast, page, tmp_path
):
    cut_movie(project, make_video(tmp_path / "hall_1.mp4", 3, size=(200, 100)))
    rows = [f"{frame},5,20,10,100,50,1,1,1" for frame in (1, 11, 21)]
    open_imports(live_server, cast, page)
    page.get_by_label("Files").set_input_files(written(tmp_path, "Hall-01.txt", rows))
    press(page, "Preview")

    expect(page.get_by_text("Nearly matches hall_1")).to_be_visible()
    page.get_by_label("Video id Hall-01").select_option("hall_1")
    press(page, "Preview again")
    expect(page.locator("figure rect")).to_have_count(3)
    expect(page.locator("figure rect").first).to_have_attribute("width", "50.00%")

    page.get_by_label("Column 5").select_option("x2")
    page.get_by_label("Column 6").select_option("y2")
    press(page, "Import")  # which only previews, since the page no longer showed what it would do
    expect(page.locator("figure rect").first).to_have_attribute("width", "40.00%")
    assert not Box.objects.exists()

    press(page, "Import")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    assert [box.corners for box in Box.objects.all()] == [(0.1, 0.1, 0.5, 0.5)] * 3


def test_an_admin_says_whether_x_and_y_are_a_corner_or_a_centre(live_server, project, cast, page, tmp_path):
    cut_movie(project, make_video(tmp_path / "hall.mp4", 1, size=(200, 100)))
    open_imports(live_server, cast, page)
    page.get_by_label("Files").set_input_files(
        written(tmp_path, "hall.csv", ["frame,x,y,w,h", "1,60,30,80,40"])
    )
    press(page, "Preview")

    expect(page.get_by_text("x and y may be a box's top left corner")).to_be_visible()
    page.get_by_label("Setting x-y").select_option("centre")
    press(page, "Preview again")
    expect(page.locator("figure rect")).to_have_attribute("x", "10.00%")


def test_an_admin_chooses_a_rater_and_sees_what_a_longer_interval_would_lose(
    live_server, cast, page, tmp_path
):
    rows = ["movie,rater,start,end,label", "cage,A,0,1,rear", "cage,A,1.2,1.6,groom", "cage,B,0,2,rear"]
    open_imports(live_server, cast, page)
    page.get_by_label("Files").set_input_files(written(tmp_path, "spans.csv", rows))
    press(page, "Preview")
    page.get_by_label("Setting rater").select_option("A")
    press(page, "Preview again")
    expect(page.get_by_text("7 keyframes, 0.25 s apart")).to_be_visible()

    page.get_by_label("Setting interval").fill("1")
    press(page, "Preview again")
    page.get_by_text("Bouts that are lost or merged").click()
    expect(
        page.get_by_role("listitem").get_by_text("'groom' in cage at 1.2 s to 1.6 s falls")
    ).to_be_visible()

    press(page, "Import")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    assert truth() == {0: [2]}
