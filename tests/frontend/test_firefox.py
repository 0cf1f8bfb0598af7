"""One journey in the system's own Firefox. Playwright drives only its own build, so this takes Selenium."""

import shutil

import numpy as np
import pytest
from selenium.common import JavascriptException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.frontend.conftest import PATIENCE_MS, server_threads
from tests.frontend.driver import CURRENT
from tests.frontend.movie_page import PIXELS
from tests.support.scenes import LEFT, PASSWORD, STAND, TALK, WALK, cut_movie, place_people, truth, use_preset
from tests.support.videos import make_video, read_number

# With no proxy and no name lookups, the test server is all that it can reach.
OFFLINE = {"network.proxy.type": 0, "network.dns.disabled": True, "network.trr.mode": 5}
SECONDS = 6
SAVED = "#saving[data-state=saved]"
CAUGHT_UP = "#player:has(.picture[aria-busy=false]):has(.timeline[aria-busy=false]):has(#saving[data-state])"


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def until(self, script, *arguments):
        """Gives the script's result as soon as that is true."""
        left_the_page = [JavascriptException]  # which a script raises if its page goes while it runs
        wait = WebDriverWait(self.driver, PATIENCE_MS / 1000, 0.05, ignored_exceptions=left_the_page)
        return wait.until(lambda _: self.driver.execute_script(script, *arguments), f"{script} {arguments}")

    def find(self, selector):
        """Not before the page has loaded, or a late stylesheet could move it from under the pointer."""
        return self.until(
            "return document.readyState == 'complete' && document.querySelector(arguments[0])", selector
        )

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def wait_for(self, stage):
        self.find(f"[data-stage={stage}]{CURRENT}")
        self.find(f"[data-loaded=true]{CURRENT}")

    def accept_all(self):
        """Presses Enter whenever the main button is ready, until that has submitted the task."""
        ready = "return document.querySelector('.prompt .primary:not([aria-disabled=true])')?.innerText"
        while "submit" not in self.until(ready).lower():
            self.press(Keys.ENTER)
        self.press(Keys.ENTER)
        self.find(SAVED)

    def catch_up(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.find(CAUGHT_UP)

    def go_to(self, time):
        ActionChains(self.driver).key_down(Keys.SHIFT).send_keys("g").key_up(Keys.SHIFT).perform()
        self.press(time, Keys.ENTER)
        self.catch_up()

    def frame(self):
        pixels = np.array(self.driver.execute_script(f"return ({PIXELS})()"), np.uint8)
        return read_number(pixels.reshape(12, 160, 4)[8:9, :, :3])


@pytest.fixture
def browser(live_server, request, monkeypatch, tmp_path):
    firefox, geckodriver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (firefox and geckodriver):
        pytest.skip("install Firefox, libavcodec for its H.264, and geckodriver to run the Firefox journey")
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options, serving = FirefoxOptions(), server_threads(request, monkeypatch)
    options.binary_location = firefox
    options.add_argument("--headless")
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium looks for none to download.
    with Firefox(options, FirefoxService(geckodriver, log_output=str(tmp_path / "firefox.log"))) as driver:
        yield Tab(driver)
    for thread in serving:
        thread.join(PATIENCE_MS / 1000)


def test_someone_signs_in_labels_a_playing_clip_and_edits_it_on_the_timeline(
    project, cast, browser, live_server, tmp_path
):
    use_preset(project, "solo")
    video = make_video(tmp_path / "yard.mp4", SECONDS, sound=True)
    movie = place_people(cut_movie(project, video), [LEFT], "boxes")

    browser.driver.get(f"{live_server.url}/p/lab/")
    browser.find("[name=username]").send_keys("admin")
    browser.find("[name=password]").send_keys(PASSWORD, Keys.ENTER)
    browser.find(".next a.primary").click()
    for stage in ("boxes", "links"):
        browser.wait_for(stage)
        browser.accept_all()

    browser.wait_for("propose")
    browser.press("1", Keys.ENTER)
    browser.find(".keyframe[aria-current=true]:not([data-argument='0'])")
    browser.press("3")  # which stops it, wherever it has got to
    browser.find("[data-playing=false]")
    walks_from = int(browser.find(".keyframe[aria-current=true]").get_attribute("data-argument"))
    browser.accept_all()
    browser.find("[data-stage=idle]")
    poses = {second: [STAND if second < walks_from else WALK] for second in range(SECONDS)}
    assert truth() == poses

    browser.driver.get(f"{live_server.url}/p/lab/movies/{movie.pk}/")
    browser.catch_up()
    bouts = browser.driver.find_elements(By.CSS_SELECTOR, ".lane .bout")
    assert sorted(int(bout.get_attribute("data-label")) for bout in bouts) == [STAND, WALK]
    for time, frame in [("4.25", 42), ("1", 10)]:
        browser.go_to(time)
        assert browser.frame() == frame
    browser.press("a")
    browser.go_to("3")
    browser.press("a")
    browser.find(f".bout[data-label='{TALK}'][data-last='2000']")
    browser.find(SAVED)
    assert truth() == {second: pose + [TALK] * (second in (1, 2)) for second, pose in poses.items()}

    browser.press(Keys.SPACE)
    browser.until("return document.querySelector('[aria-label=\"Go to a time\"]').value == '0:06.000'")
    browser.catch_up()
    assert browser.frame() == 59
