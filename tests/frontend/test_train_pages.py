"""From the Train tab to a prediction in the player, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from movies.models import Movie
from releases.freeze import freeze_now
from tests.frontend.quality_pages import link, text_of
from tests.support.scenes import STAND, Person, bare_movie, drain, finish, place_people, use_preset
from tests.training.colours import coloured_movie
from tests.training.conftest import colour_finder, colour_recipe  # noqa: F401
from tests.training.finished import finished_run
from training.actions.stored import stored_model
from training.models import Run

pytestmark = pytest.mark.usefixtures("colour_recipe", "colour_finder")
PATIENCE = 60_000


@pytest.fixture
def movies(project, tmp_path):
    stored_model.cache_clear()  # every test's first run has the same number
    yield [coloured_movie(project, tmp_path, split) for split in ("train", "train", "val")]
    stored_model.cache_clear()


def test_an_admin_trains_a_model_and_watches_what_it_sees(
    live_server, project, cast, movies, page, accessibility_faults
):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    def shows(text):
        expect(page.locator("main")).to_contain_text(text, timeout=PATIENCE)

    def work():
        drain("training")
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    freeze_now(project, "v1")
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/p/lab/train/")
    page.get_by_role("radio", name="Colours").check()
    page.locator("summary:visible").click()
    page.fill("[name=colours-epochs]", "0")
    shows("Cannot start. Epochs")
    page.fill("[name=colours-epochs]", "9")
    shows("would take roughly")
    assert not accessibility_faults(page)

    press("Train")
    press("Cancel")
    press("Resume")
    shows("Waiting for a worker")
    work()
    shows("Frame-mAP, given true boxes")
    shows("Epoch 9")
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)", timeout=PATIENCE)
    assert not accessibility_faults(page)

    page.get_by_label("Put likely rare classes first").check()
    press("Suggest with this model")
    shows("on, rare classes first")
    page.goto(f"{live_server.url}/p/lab/movies/{movies[-1].pk}/")
    press(f"Predict with run {Run.objects.get().pk}")
    shows("Waiting for a worker")
    work()
    page.get_by_role("link", name="Watch walk").wait_for(timeout=PATIENCE)
    assert not accessibility_faults(page)
    page.get_by_role("link", name="Watch walk").click()
    page.locator(".box.model", has_text="walk").wait_for(timeout=PATIENCE)
    assert not accessibility_faults(page)


def test_a_run_starts_only_once_its_warnings_have_been_shown(project, cast, movies):
    client, form = cast.admin.client, {"release": "v1", "recipe": "colours", "i3d-epochs": "not chosen"}
    freeze_now(project, "v1")

    warned = client.post("/p/lab/train/", form)
    assert "no example of" in warned.text and not Run.objects.exists()
    client.post("/p/lab/train/", form | {"receipt": warned.context["receipt"], "colours-epochs": 3})

    run = Run.objects.get()
    assert (run.settings["epochs"], run.settings["batch_size"]) == (3, 4)
    assert 'name="colours-epochs" value="3"' in client.get(f"/p/lab/train/{run.pk}/again/").text


def test_someone_alone_trains_on_the_project_as_it_stands_the_second_time_too(project, movies):
    use_preset(project, "solo")
    lone = Person(project, "lone")
    client, form = lone.client, {"recipe": "colours"}
    assert not re.search("releas|propos", text_of(lone, ""), re.I)
    assert "releas" not in (text_of(lone, "train/") + text_of(lone, "export/")).lower()

    for _ in range(2):
        assert not client.get("/p/lab/train/").context["form"]["release"].value()
        checked = client.get("/p/lab/train/check/", form)
        assert "would take roughly" in checked.text
        client.post("/p/lab/train/", form | {"receipt": checked.context["receipt"]})

    releases = {run.release for run in Run.objects.all()}
    assert len(releases) == 2 and releases == set(project.releases.frozen())
    first = project.releases.last()
    from_its_page = link(client.get(f"/p/lab/export/releases/{first}/"), "Train a model")
    assert f'value="{first}" selected' in client.get(from_its_page).text


def test_a_run_that_is_refused_freezes_nothing_and_a_large_project_needs_a_release(
    project, cast, movies, monkeypatch
):
    Movie.objects.update(split="train")
    refused = cast.admin.client.post("/p/lab/train/", {"recipe": "colours"})
    assert "The validation split has no labels." in refused.text and not project.releases.exists()

    monkeypatch.setattr("frontend.views.training.forms.MOST_UNFROZEN_KEYFRAMES", 1)
    assert "Make a release" in cast.admin.client.get("/p/lab/train/").text
    assert "is required" in cast.admin.client.get("/p/lab/train/check/", {"recipe": "colours"}).text


def test_a_movie_offers_the_best_run_on_the_newest_release(project, cast):
    movie = place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    Movie.objects.update(fully_cut=True)
    old, new = freeze_now(project, "v1"), freeze_now(project, "v2")
    runs = []
    for release, score in [(new, 0.4), (new, 0.6), (new, 0.5), (new, None), (old, 0.9)]:
        runs.append(finished_run(project, release))
        Run.objects.filter(pk=runs[-1].pk).update(scores={"score": score})

    assert f"Predict with run {runs[1].pk}<" in cast.admin.client.get(f"/p/lab/movies/{movie.pk}/").text
