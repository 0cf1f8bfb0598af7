from releases.freeze import freeze_now
from tests.evaluation.plain_files import save
from tests.support.scenes import LEFT, RIGHT, STAND, TALK, drain, finish, use_preset


def test_from_an_upload_to_an_annotators_screen_in_a_browser(
    project, cast, film, live_server, page, accessibility_faults, tmp_path
):
    def check():
        pictures = "[...document.querySelectorAll('img.chart')].every((chart) => chart.naturalWidth)"
        page.wait_for_load_state()
        assert page.evaluate(pictures)
        assert accessibility_faults(page) == []

    use_preset(project, "solo")
    movie = film(6, (LEFT, RIGHT))
    finish([cast.admin], STAND, TALK)
    freeze_now(project, "v1")
    rows = [(movie.name, 1, *LEFT, STAND, 0.8), (movie.name, 2, 0.4, 0.1, 0.6, 0.9, STAND, 0.9)]
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

    page.goto(f"{live_server.url}/p/lab/statistics/")
    check()
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("link", name="Scores").click()
    check()
    page.get_by_label("Detections file").set_input_files(save(tmp_path / "mine.csv", rows))
    page.get_by_role("button", name="Upload and score").click()
    page.get_by_text("Waiting for a worker").wait_for()
    drain("labels")
    page.get_by_role("button", name="Have the boxes rechecked").click()
    page.get_by_text("Boxes waiting for a recheck").wait_for()
    check()
    page.get_by_role("link", name="stand", exact=True).click()
    check()
    page.get_by_role("button", name="Play").last.click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Send back for review").first.click()
    page.get_by_text("Waiting for a reviewer").wait_for()

    page.goto(f"{live_server.url}/p/lab/label/")
    page.get_by_text("in the middle, where nobody had a box").first.wait_for()
