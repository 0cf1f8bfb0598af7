import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.frontend.driver import Workspace
from tests.support.scenes import LEFT, cut_movie, place_people
from tests.support.videos import make_video

# Only a failing test waits this long. A passing one on a busy machine must never come near it.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    # The same engine with no windows around it takes half the processor time.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not chromium:
        pytest.skip("install Chromium to run the browser tests")
    # Playwright keeps an event loop running in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=chromium)


def server_threads(request, monkeypatch):
    """A list that gains each thread in which the live server, if the test has one, serves a connection."""
    threads = []
    if "live_server" in request.fixturenames:
        server = request.getfixturevalue("live_server").thread.httpd
        serve = server.process_request_thread

        def note_and_serve(*connection):
            threads.append(threading.current_thread())
            serve(*connection)

        monkeypatch.setattr(server, "process_request_thread", note_and_serve)
    return threads


@pytest.fixture
def new_page(browser, request, monkeypatch):
    """Opens pages that share no cookies or storage, and fails the test on any script error or CSP breach."""
    contexts, errors, serving = [], [], server_threads(request, monkeypatch)

    def watch(page):
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))

    def open_page():
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(PATIENCE_MS)
        context.on("page", watch)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    for thread in serving:  # or a request could outlast the test, and write to the next one's database
        thread.join(PATIENCE_MS / 1000)
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def accessibility_faults():
    """Runs axe-core on a page, and lists what it finds."""
    path = os.environ.get("TERCET_AXE")
    if not path:
        pytest.skip("set TERCET_AXE to the path of axe-core's axe.min.js")

    def faults(page):
        page.evaluate(Path(path).read_text())
        found = page.evaluate("axe.run()")["violations"]
        return [(fault["id"], node["html"]) for fault in found for node in fault["nodes"]]

    return faults


@pytest.fixture
def film(project, tmp_path):
    """Adds a really cut movie whose people are ready for `stage`; see `place_people`."""

    def add(seconds, people=(LEFT,), stage="propose"):
        video = make_video(tmp_path / f"movie{project.movies.count()}.mp4", seconds)
        return place_people(cut_movie(project, video), people, stage)

    return add


@pytest.fixture
def open_workspace(live_server, project, new_page):
    """Opens the workspace in a browser of the person's own."""

    def open_for(person, path="label/"):
        page = new_page()
        session = person.client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        workspace = Workspace(page, f"{live_server.url}/p/{project.slug}/{path}")
        if workspace.stage() != "idle":
            workspace.wait_for_stills()
        return workspace

    return open_for
