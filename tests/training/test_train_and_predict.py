"""Training and predicting in a project, by the command, the API and the admin."""

import io
import json
from unittest import mock

import pytest
from django.core.files.storage import default_storage

from jobs.models import Job
from movies.decoding import frames
from movies.storage.files import media
from pipeline.ingest.intake import delete_movie
from releases.freeze import freeze_now
from tests.evaluation.plain_files import tercet, tercet_json
from tests.support.scenes import drain
from tests.training.colour_model import ColourModel
from tests.training.colours import coloured_movie
from training.actions import epochs
from training.actions.stored import stored_model
from training.models import Run
from training.prediction import stored

pytestmark = pytest.mark.usefixtures("colour_recipe", "colour_finder")
TRAIN = ("train", "--project", "lab", "--recipe", "colours")


@pytest.fixture
def release(project, tmp_path, monkeypatch, colour_finder):
    monkeypatch.setattr("tercet.processes.startup.open_database", lambda: None)
    monkeypatch.setattr(
        "tercet.cli.follow_run.LOOK_SECONDS", 3600
    )  # another thread cannot see this transaction
    monkeypatch.setattr("training.prediction.tasks.stored_linker", lambda name: colour_finder)
    for split in ("train", "train", "val"):
        coloured_movie(project, tmp_path, split)
    stored_model.cache_clear()  # every test's first run has the same number
    yield freeze_now(project, "v1")
    stored_model.cache_clear()


@pytest.fixture
def run(release, cast):
    number = cast.admin.post("runs", release="v1", recipe="colours").json()["id"]
    drain("training")
    return Run.objects.get(pk=number)


def predicted(admin, run, movie):
    """The prediction's address."""
    started = admin.post(f"runs/{run.pk}/predictions", movie=movie.pk)
    drain("training")
    address = f"{admin.api}/predictions/{started.json()['id']}"
    assert admin.client.get(address).json()["state"] == "finished", admin.client.get(address).json()
    return address


def test_the_command_trains_with_no_worker_and_predicts_with_that_run(
    release, tmp_path, monkeypatch, colour_finder
):
    monkeypatch.setattr("detection.proposals.proposer_of", lambda project: colour_finder)
    monkeypatch.setattr("linking.stored_links.stored_linker", lambda name: colour_finder)
    predict = ("predict", tmp_path / "movie2.mp4", "--project", "lab", "--out", tmp_path)
    assert "no trained model" in tercet(*predict).stderr

    result = tercet(
        *TRAIN, "--set", "epochs=8", "--set", "learning_rate=.4", "--save", tmp_path / "w", "--json"
    )

    run = json.loads(result.stdout)
    assert (run["state"], run["map_true_boxes"], run["settings"]["learning_rate"]) == ("finished", 1, 0.4)
    assert "Epoch 8" in result.stderr and "no example of" in result.stderr
    assert (tmp_path / "w").read_bytes() == default_storage.open(Run.objects.get().weights).read()
    assert f"run {run['id']}" in tercet(*predict).stderr
    assert len((tmp_path / "movie2-detections.csv").read_text().splitlines()) == 6 * 4


def test_ctrl_c_cancels_a_run_and_resume_carries_on(release, monkeypatch):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    steps, forward = [], ColourModel.forward

    def interrupted_at_the_fifth(model, batch):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return forward(model, batch)

    monkeypatch.setattr(ColourModel, "forward", interrupted_at_the_fifth)
    stopped = tercet(*TRAIN)
    resumed = tercet(*str(stopped.exception).split("Carry on with: tercet")[1].split())

    assert (stopped.exit_code, resumed.exit_code) == (1, 0)
    assert "Resuming from the checkpoint" in resumed.stderr and "1.000 given its true boxes" in resumed.stdout


def test_the_command_starts_nothing_when_it_only_checks_or_refuses(release):
    assert "would take roughly" in tercet(*TRAIN, "--check").stdout
    for arguments, cause in [
        (["--set", "epochs=many"], "epochs must be a whole number"),
        (["--set", "learning_rate=nan"], "learning_rate must be a number"),
        (["--set", "speed=1"], "one of these names: epochs"),
        (["--release", "v9"], "Releases: v1"),
        (["--recipe", "magic"], "Choose a recipe"),
        (["--resume", "1"], "keeps the release"),
    ]:
        refused = tercet(*TRAIN, *arguments)
        assert refused.exit_code == 1 and cause in refused.stderr
    assert not Run.objects.exists()
    assert tercet_json(*TRAIN, "--background")["state"] == "queued"


def test_the_api_checks_a_run_and_starts_one_that_would_take_days_only_anyway(release, cast):
    slow = {
        "release": "v1",
        "recipe": "i3d",
        "settings": {"epochs": 1000, "input_height": 1024, "frames": 128},
    }
    with (
        mock.patch("training.actions.checks.usable_cores", return_value=1),
        mock.patch("shutil.which", return_value=None),
    ):
        found, refused = cast.admin.post("runs/check", **slow).json(), cast.admin.post("runs", **slow)

    assert found["too_long"] and not found["errors"] and refused.json()["detail"] == found["estimate"]
    run = cast.admin.post("runs", **slow, anyway=True).json()
    states = [cast.admin.post(f"runs/{run['id']}/{verb}").json()["state"] for verb in ("cancel", "resume")]
    assert [run["state"], *states] == ["queued", "cancelled", "queued"]
    assert cast.admin.client.get(f"{cast.admin.api}/runs/{run['id']}/weights").status_code == 404


def test_the_admin_shows_the_warnings_first_and_leads_to_the_live_page(release, project, cast):
    form = {"project": project.pk, "kind": "actions", "recipe": "colours", "seed": 3}

    warned = cast.admin.client.post("/admin/training/run/add/", form)
    assert "no example of" in warned.text and not Run.objects.exists()
    started = cast.admin.client.post("/admin/training/run/add/", form | {"despite_warnings": "on"})

    run = Run.objects.get(release=release, seed=3)
    assert started.url == cast.admin.client.get(f"/admin/training/run/{run.pk}/change/").url
    assert started.url == f"/p/lab/train/{run.pk}/"


def test_researchers_look_and_download_and_only_admins_change_anything(run, project, cast):
    movie, admin, researcher = project.movies.last(), cast.admin, cast.researcher
    prediction, api, page = predicted(admin, run, movie), f"{admin.api}/runs", f"/p/lab/train/{run.pk}/"
    number = run.predictions.get().pk
    looks = [api, f"{api}/{run.pk}", f"{api}/{run.pk}/weights", f"{api}/{run.pk}/predictions"]
    looks += [f"{prediction}/{name}" for name in ("video.mp4", "tubes.jsonl", "detections.csv")]
    looks += [f"{admin.api}/recipes", "/p/lab/train/", page, f"/p/lab/train/predictions/{number}/"]
    changes = [("post", f"{api}/{run.pk}/{verb}") for verb in ("cancel", "resume", "predictions")]
    changes += [("post", f"{page}{verb}/") for verb in ("cancel", "resume", "delete", "suggest", "predict")]
    changes += [("post", api), ("post", "/p/lab/train/"), ("put", f"{api}/{run.pk}/suggestions")]
    changes += [("delete", f"{api}/{run.pk}"), ("delete", prediction)]

    assert {researcher.client.get(url).status_code for url in looks} == {200}
    assert {cast.annotators[0].client.get(url).status_code for url in looks} == {403}
    assert {getattr(researcher.client, method)(url).status_code for method, url in changes} == {403}

    assert admin.client.put(f"{api}/{run.pk}/suggestions", {}, "application/json").json()["suggesting"]
    assert "Stop that" in admin.client.delete(f"{api}/{run.pk}").json()["detail"]
    admin.client.delete(f"{api}/{run.pk}/suggestions")
    assert admin.client.delete(f"{api}/{run.pk}").status_code == 204


def test_someone_working_alone_is_not_promised_suggestions(run, project, cast):
    project.preset = "solo"
    project.save()

    page = cast.admin.client.post(f"/p/lab/train/{run.pk}/suggest/", {"rare_first": "on"}, follow=True)

    assert "suggests no labels" in page.text


def test_byte_ranges_join_up_to_the_whole_video(run, project, cast, monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 1000)
    url, get = f"{predicted(cast.admin, run, project.movies.last())}/video.mp4", cast.researcher.client.get
    whole, joined = get(url).getvalue(), get(url, headers={"Range": "bytes=0-6"}).content

    while (reply := get(url, headers={"Range": f"bytes={len(joined)}-"})).status_code == 206:
        assert reply["Content-Range"] == f"bytes {len(joined)}-{len(joined + reply.content) - 1}/{len(whole)}"
        assert len(reply.content) <= 1000
        joined += reply.content

    assert reply.status_code == 416 and joined == whole and len(whole) > 2000


def test_a_flagged_keyframe_is_never_shown_to_a_researcher(run, project, cast):
    movie, get = project.movies.last(), cast.researcher.client.get
    earlier = predicted(cast.admin, run, movie)
    movie.keyframes.filter(time_ms=3000).update(status="flagged")

    assert get(f"{earlier}/video.mp4", headers={"Range": "bytes=9-"}).status_code == 403
    assert "<video" not in get(f"/p/lab/train/predictions/{run.predictions.get().pk}/").text
    assert cast.admin.client.get(f"{earlier}/video.mp4").status_code == 200

    again = predicted(cast.admin, run, movie)

    shown = frames(io.BytesIO(get(f"{again}/video.mp4").getvalue()))
    assert [frame.time_ms for frame in shown if frame.rgb()[-12, 72].max() < 100] == [2500, 3000, 3500]
    assert b",0003," not in get(f"{again}/detections.csv").getvalue()
    assert get(f"{earlier}/video.mp4").status_code == 404


def test_a_drawn_video_goes_with_its_movie_or_its_run(run, project, cast, django_capture_on_commit_callbacks):
    first, second = project.movies.all()[:2]
    for movie in (first, second):
        predicted(cast.admin, run, movie)

    def movies_with_predictions():
        return {int(name.split("/")[1]) for name in media.names("movies") if "/predictions/" in name}

    assert movies_with_predictions() == {first.pk, second.pk}
    with django_capture_on_commit_callbacks(execute=True):
        delete_movie(first.pk)
    assert movies_with_predictions() == {second.pk}
    with django_capture_on_commit_callbacks(execute=True):
        cast.admin.client.delete(f"{cast.admin.api}/runs/{run.pk}")
    assert not movies_with_predictions() and not Job.objects.filter(kind="predict_movie").exists()


def test_predicting_on_many_movies_starts_only_what_is_missing(run, project, cast):
    first, second, held_out = project.movies.order_by("pk").values_list("pk", flat=True)
    uncut = project.movies.create(name="uncut", interval_ms=1000, segment_ms=3000).pk

    def many(**asked):
        return cast.admin.post(f"runs/{run.pk}/predictions/many", **asked).json()

    assert "no movie with the id 999999" in str(many(movies=[first, 999_999]))
    assert many(split="val") == {"started": [held_out], "kept": [], "not_ready": []}
    drain("training")
    assert many(movies=[first, held_out]) == {"started": [first], "kept": [held_out], "not_ready": []}
    Job.objects.filter(kind="predict_movie", state="queued").update(state="failed")

    page = cast.admin.client.post(f"/p/lab/train/{run.pk}/predict/", {"movie": "all"}, follow=True)
    drain("training")

    assert "Queued: 2 movies. Done or under way already: 1 movie. Not cut yet: 1 movie." in page.text
    assert run.predictions.exclude(finished=None).count() == 3
    assert many(threshold=0.7) == {"started": [first, second, held_out], "kept": [], "not_ready": [uncut]}
