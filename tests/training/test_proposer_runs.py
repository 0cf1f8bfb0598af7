"""Fine-tuning from the admin, on generated movies of a subject that no stock detector knows."""

import cv2
import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.boxes import iou_matrix
from detection import proposals
from jobs.models import Job
from movies.new_movie import Placement
from pipeline.ingest.preparation import propose_boxes
from tests.support.scenes import bare_movie, cut_movie, drain, place_people, relink
from tests.support.videos import make_video
from tests.support.weight_host import serving_weights
from training.models import Run
from training.proposer import loop
from training.runs.holdout import hold_out

RUNS = "/admin/training/run/"
SIZE = 320, 240


def beacon_at(seed, second):
    x, y = np.random.default_rng([seed, second]).uniform(0.05, 0.65, 2)
    return x, y, x + 0.12, y + 0.3


def beacon_movie(project, folder, seed, split="train"):
    def draw(second):
        ground = np.random.default_rng([seed, second]).integers(40, 160, (6, 8, 3), np.uint8)
        x1, y1, x2, y2 = (np.array(beacon_at(seed, second)) * (SIZE * 2)).astype(int)
        return cv2.rectangle(cv2.resize(ground, SIZE), (x1, y1), (x2, y2), (250, 220, 20), -1)

    path = make_video(folder / f"beacon{seed}.mp4", 6, fps=1, size=SIZE, draw=draw)
    return cut_movie(project, path, Placement(split=split))


def start(admin, project, settings=""):
    form = {"project": project.pk, "kind": "proposer", "settings": settings, "seed": 0}
    return admin.client.post(f"{RUNS}add/", form, follow=True).text


def act(admin, action, run):
    return admin.client.post(RUNS, {"action": action, "_selected_action": run.pk}, follow=True).text


@pytest.fixture
def checked(project):
    return [place_people(bare_movie(project, 1, name)) for name in ("first", "second")]


@pytest.mark.neural
def test_a_fine_tuned_proposer_beats_the_current_one_and_takes_over(project, cast, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CROP", 160)
    for seed, split in enumerate(["train", "train", "train", "val"]):
        movie = beacon_movie(project, tmp_path, seed, split)
        place_people(movie, lambda time_ms, seed=seed: {time_ms: beacon_at(seed, time_ms // 1000)})
    start(cast.admin, project, '{"steps": 60}')
    with serving_weights(monkeypatch, tmp_path):
        drain("training")

    run = Run.objects.get()
    assert run.job.state == "done", run.job.error
    assert run.scores["score"] > 0.8 > 0.2 > run.scores["current_score"]
    assert sorted(run.scores["learned_from"] + run.scores["held_out"]) == ["beacon0", "beacon1", "beacon2"]
    assert "the model then in use" in cast.admin.client.get(RUNS).text
    assert "timm/resnet18" in cast.admin.client.get(f"{RUNS}{run.pk}/change/").text
    assert proposals.proposer_name(run.project) == "detr"

    act(cast.admin, "switch", run)
    later = beacon_movie(project, tmp_path, 9)
    propose_boxes.enqueue(later)
    relink(monkeypatch)
    boxes = list(later.boxes.all())
    right = [box for box in boxes if iou_matrix(box.corners, beacon_at(9, box.time_ms // 1000)) > 0.5]
    assert len(right) >= 5 and len(boxes) <= 7
    assert {box.model for box in boxes} == {run.weights}


def test_a_run_needs_two_checked_training_movies_from_different_groups(project, cast):
    for name, fields in {"a": {"group": "ward"}, "b": {"group": "ward"}, "c": {"split": "test"}}.items():
        place_people(bare_movie(project, 1, name, **fields))
    place_people(bare_movie(project, 1, "unchecked"), stage="boxes")
    assert "The project has 1." in start(cast.admin, project)
    assert not Run.objects.exists()


@pytest.mark.parametrize("given", ['{"steps": 0}', '{"steps": 2.5}', '{"steps": true}', '{"step": 5}', "[1]"])
def test_bad_settings_are_refused(project, cast, checked, given):
    assert "errornote" in start(cast.admin, project, given)
    assert not Run.objects.exists()


def test_an_unfinished_run_can_be_cancelled_and_retried_but_not_used(project, cast, checked):
    start(cast.admin, project)
    run = Run.objects.get()
    assert run.settings == {"steps": 1000}
    assert "has not finished" in act(cast.admin, "switch", run)
    act(cast.admin, "stop", run)
    assert run.job.state == "cancelled"
    act(cast.admin, "try_again", run)
    assert run.job.state == "queued"


def test_a_run_is_deleted_with_its_job_and_weights_unless_in_use(
    project, cast, checked, django_capture_on_commit_callbacks
):
    start(cast.admin, project)
    Run.objects.update(weights=default_storage.save("runs/1.safetensors", ContentFile(b"weights")))
    run = Run.objects.get()
    act(cast.admin, "switch", run)
    assert cast.admin.client.post(f"{RUNS}{run.pk}/delete/", {"post": "yes"}).status_code == 403

    project.save()  # back to the stock proposer
    with django_capture_on_commit_callbacks(execute=True):
        cast.admin.client.post(f"{RUNS}{run.pk}/delete/", {"post": "yes"})
    assert not default_storage.exists(run.weights)
    assert not Job.objects.filter(queue="training").exists()


def test_only_admins_start_runs(project, cast, checked):
    start(cast.researcher, project)
    assert not Run.objects.exists()


def test_the_model_in_use_is_not_scored_on_movies_that_it_learned_from(project):
    movies = [bare_movie(project, 0, f"movie{number}") for number in range(10)]
    learning, held_out = hold_out(movies)
    assert (len(learning), len(held_out)) == (8, 2)
    assert set(hold_out(movies, learned=[movie.name for movie in held_out])[1]) <= set(learning)
