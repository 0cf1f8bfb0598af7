"""The assistant on real footage with boxes, from turning it on to a downloaded budget."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotation.models import Answer
from assistant.model_labels import model_labels
from assistant.models import ModelLabels
from consensus.models import Truth
from jobs.runner import run_all_here
from movies.new_movie import Placement
from pipeline.ingest.intake import add_movie
from projects.new_project import create_project
from projects.vocabulary import NewLabel
from tests.frontend.driver import Workspace
from tests.frontend.test_timeline_editing import Editor
from tests.support import scenes
from tests.support.edits import label_by_model
from tests.support.scenes import Person, seeing
from training.assistant import similar

WALK, STAND = 1, 2


def test_from_turning_it_on_to_a_budget_and_a_correction_survives_refits(
    transactional_db, settings, tmp_path, test_data, live_server, page, accessibility_faults, monkeypatch
):
    def press(name):
        page.goto(f"{site}/assistant/")
        if name == "Withdraw the model’s labels":
            page.get_by_text("Withdraw…").click()
        page.get_by_role("button", name=name).first.click()
        page.get_by_role("status").wait_for()
        run_all_here()

    def work(tasks):
        for _ in range(tasks):
            if task := admin.next():
                admin.send(task, lambda item: seeing(task, [seen_at(item["time"])])(item))
                run_all_here()

    def truth_at(time_ms):
        return list(Truth.objects.filter(box__time_ms=time_ms).values_list("label__number", flat=True))

    def seen_at(time_ms):
        return STAND if time_ms // 6000 % 2 else WALK

    settings.MEDIA_ROOT = tmp_path / "media"
    labels = [NewLabel("walk", shortcut="1"), NewLabel("stand", shortcut="2")]
    project = create_project("lab", labels, preset="solo", gold_share=0)
    project.groups.update(required=True, limit=1)
    admin, site = Person(project, "admin"), f"{live_server.url}/p/lab"
    session = admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    press("Turn the assistant on")
    video = test_data / "videos" / "one-by-one-person-detection.mp4"
    movie = add_movie(project, video, Placement(window=(4000, 28_000)))
    run_all_here()
    workspace = Workspace(page, f"{site}/label/")
    assert workspace.stage() == "boxes"
    page.goto("about:blank")
    work(6)
    press(re.compile("^Accept"))
    work(30)  # its checks
    by_model = model_labels([movie.pk])
    assert by_model.height > 3 and Truth.objects.exists()

    # The timeline shows the model's bouts as such, and takes a correction.
    movie.refresh_from_db()
    timeline = Editor(page, live_server, admin, movie)
    assert any("by a model" in bout for bout in timeline.bouts())
    _, _, person, time_ms, (guess,), _ = by_model.row(-1)
    page.goto(f"{site}/movies/{movie.pk}/?t={time_ms / 1000}&individual={person}")
    timeline.wait()
    expect(page.locator(".box .chip.model").last).to_contain_text("model")
    other = WALK + STAND - guess
    timeline.press(str(other), "Enter")
    timeline.saved()
    assert truth_at(time_ms) == [other] and Answer.objects.latest("pk").body["model_in_view"]

    # Find more like this. The little that is left of this movie may all be beside the example.
    monkeypatch.setattr(similar, "APART_MS", 1000)
    page.goto(f"{site}/movies/{movie.pk}/?t={time_ms / 1000}&individual={person}")
    timeline.wait()
    page.keyboard.press("Shift+M")
    card = page.locator("#sheet li").first
    expect(card.locator("video")).not_to_have_js_property("currentTime", 0)
    found = movie.boxes.get(pk=card.get_attribute("data-box"))
    page.keyboard.press("j")
    expect(card).to_contain_text("Saved as accepted")
    assert [row.label.number for row in found.truth.all()] == [other]
    assert not accessibility_faults(page)
    card.get_by_role("link", name="Open in the movie").click()
    timeline.wait()
    page.go_back()
    expect(card).to_have_attribute("data-verdict", "accepted")
    card.get_by_role("button", name="Reject").click()
    expect(card).to_contain_text("Saved as rejected")
    assert not found.truth.exists()

    press("Withdraw the model’s labels")
    press(re.compile("^Accept"))
    assert truth_at(time_ms) == [other]
    assert [other] not in model_labels([movie.pk]).filter(box=found.pk)["labels"].to_list()

    page.goto(f"{site}/statistics/")
    expect(page.locator("main")).to_contain_text("is not ground truth")
    assert not accessibility_faults(page)
    page.goto(f"{site}/export/")
    page.locator("[name=format][value=budget]").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    rows = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
    seconds, of_model = (sum(float(row[name]) for row in rows) for name in ("seconds", "model_seconds"))
    assert of_model == pytest.approx(model_labels([movie.pk]).height, abs=0.5) and of_model > 0
    assert seconds - of_model == pytest.approx(Truth.objects.count(), abs=0.5)


def test_a_reviewer_goes_from_doubt_to_doubt_and_confirms_one(
    transactional_db, project, cast, film, live_server, page
):
    project.assisted = True
    project.save()
    movie = film(5, stage="boxes")
    label_by_model(movie, [scenes.STAND])
    doubts = zip(movie.boxes.order_by("time_ms"), (0.1, 0.6, 0.4, 0.1, 0.9), strict=True)
    ModelLabels.objects.update(boxes=[[box.pk, [scenes.STAND], doubt] for box, doubt in doubts])
    timeline, toast = Editor(page, live_server, cast.admin, movie), page.locator("#toast")

    for key, words in (
        ("Shift+D", "0:01 to 0:02"),
        ("Shift+D", "90% doubt"),
        ("Shift+D", "no later"),
        ("Shift+E", "60% doubt"),
    ):
        timeline.press(key)
        expect(toast).to_contain_text(words)
    timeline.wait()
    timeline.press("Enter")
    timeline.saved()
    assert scenes.truth() == {1: [scenes.STAND], 2: [scenes.STAND]}
    assert all(answer.body["model_in_view"] for answer in Answer.objects.all())
    assert model_labels([movie.pk])["time_ms"].to_list() == [0, 3000, 4000]

    # Another label's key replaces the model's in a selected bout, even where both are allowed.
    project.groups.update(limit=3)
    page.goto(f"{live_server.url}/p/{project.slug}/movies/{movie.pk}/?t=4&individual=0")
    timeline.wait()
    timeline.press("Shift+S")
    expect(page.locator("#player")).to_contain_text("key replaces it")
    timeline.press(project.labels.get(number=scenes.SIT).shortcut)
    timeline.saved()
    truth = scenes.truth()
    assert [truth[second] for second in (1, 2, 3, 4)] == [[scenes.STAND]] * 2 + [[scenes.SIT]] * 2
