"""The assistant's page in each of its states."""

import pytest
from playwright.sync_api import expect

from tests.support.assisted import Lab
from tests.support.scenes import drain


@pytest.fixture
def lab(transactional_db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "media"
    return Lab(monkeypatch, noise=3)


def test_an_admin_turns_it_on_accepts_and_withdraws(lab, live_server, page, accessibility_faults):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.get_by_role("status").wait_for()
        drain("labels")

    def shows(text):
        page.goto(f"{live_server.url}/p/lab/assistant/")
        expect(page.locator("main")).to_contain_text(text)

    lab.add(300)
    lab.add(10, split="val")
    session = lab.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    shows("1 validation or test movie is left to people")
    press("Turn the assistant on")
    shows("There is no figure yet")

    lab.work(26)
    lab.send("PUT", target=0.5)
    page.goto(f"{live_server.url}/p/lab/label/")
    page.get_by_role("link", name="The model seems good enough").click()
    page.get_by_label("Target agreement").fill("95")
    press("Set the target")
    shows("your target of 95%")
    assert page.locator("img.curve").evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert not accessibility_faults(page)
    for name, ticked in (("rest", True), ("walk", False), ("groom", False)):
        page.get_by_label(name, exact=True).set_checked(ticked)
    press("Accept the ticked labels")
    shows("The model has labelled 1 movie")
    assert lab.report()["acceptance"]["labels"] == [1]
    shows("The questions go on")
    assert not accessibility_faults(page)
    page.get_by_label("walk", exact=True).check()
    page.get_by_label("groom", exact=True).uncheck()
    page.get_by_label("Go on asking").uncheck()
    press("Apply")
    shows("does not give groom. Nobody is being asked")
    assert lab.report()["acceptance"]["labels"] == [1, 2]

    lab.features[2] = -lab.features[2]
    lab.add(80)
    drain("labels")
    shows("Answer 10 checks")
    lab.work(10)
    shows("clearly worse")
    assert not accessibility_faults(page)
    page.get_by_text("Withdraw…").click()
    press("Withdraw the model’s labels")
    assert not lab.model_labels()
    page.get_by_text("Turn off…").click()
    press("Turn the assistant off")
    expect(page.get_by_role("button", name="Turn the assistant on")).to_be_visible()
