"""A subject that no proposer knows: people draw the first boxes, and a proposer learns from them unasked."""

from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from django.apps import apps
from django.utils import timezone

from annotation.models import Lease
from assistant import decisions
from core.boxes import iou_matrix
from detection import proposals
from detection.models import Box
from detection.unproposed import UNPROPOSED
from jobs.attempts import claim
from jobs.models import Job
from jobs.runner import run as run_job
from pipeline.ingest.preparation import propose_boxes
from pipeline.project_settings import save_settings
from pipeline.recount import assign_splits
from tests.support.scenes import LEFT, RIGHT, STAND, bare_movie, cut_movie, drain, place_people, relink
from tests.support.videos import make_video
from training.assistant import descriptions
from training.models import Run
from training.proposer import loop, teaching, trainer
from training.runs.lifecycle import record_result
from training.runs.trainers import Trained

SIZE = 128, 96


@pytest.fixture
def pigs(project):
    project.subject, project.preset = "pig", "solo"
    project.save()
    return project


@pytest.fixture
def prepare(monkeypatch):
    def prepare(*movies):
        for movie in movies:
            propose_boxes.enqueue(movie)
        for _ in range(2):
            relink(monkeypatch)
            drain("labels")
        return movies and movies[0]

    return prepare


@pytest.fixture
def finding(monkeypatch):
    """Any proposer that loads finds one box, on the right."""

    def load(name, subject):
        found = np.array([(*RIGHT, 0.99)])
        return SimpleNamespace(name=name, threshold=0.9, propose=lambda stills, floor: [found] * len(stills))

    monkeypatch.setattr(proposals, "read_still", lambda *place: None)
    monkeypatch.setattr(proposals, "_loaded", {})
    monkeypatch.setattr(proposals, "_load", load)


def draw(person, task, at=lambda time_ms: LEFT):
    reply = person.send(task, lambda item: {"boxes": [{"id": None, "box": at(item["time"])}]})
    assert reply.status_code == 200 and not reply.json()["uncounted"]


def overview(person, project):
    return " ".join(person.client.get(f"/p/{project.slug}/").text.split())


def finish(run, right=5, wrong=0, ap=0.9, current=None):
    details = {"true_boxes": 5, "right_boxes": right, "wrong_boxes": wrong}
    record_result(run, Trained(b"weights", "AP", ap, current, details))
    Job.objects.filter(queue="training").update(state="done")
    run.project.refresh_from_db()
    return run.project.proposer == run.weights


def check(movie, count):
    """As if people had drawn on the first keyframes."""
    for keyframe in movie.keyframes.filter(checked=False, time_ms__lt=1000 * count):
        corners = dict(zip(("x1", "y1", "x2", "y2"), LEFT, strict=True))
        keyframe.boxes.create(movie=movie, time_ms=keyframe.time_ms, person=0, origin="annotator", **corners)
    movie.keyframes.filter(time_ms__lt=1000 * count).update(checked=True)
    teaching.teach_proposer.enqueue(movie.project)
    drain("labels")
    return Run.objects.order_by("pk").last()


def pig_at(time_ms):
    x, y = np.random.default_rng(time_ms // 1000).uniform(0.05, 0.6, 2)
    return x, y, x + 0.2, y + 0.35


@pytest.mark.neural
def test_a_proposer_learns_from_one_movie_gives_way_and_takes_over(
    pigs, cast, prepare, tmp_path, monkeypatch
):
    def picture(second):
        ground = np.random.default_rng([1, int(second)]).integers(40, 160, (6, 8, 3), np.uint8)
        x1, y1, x2, y2 = (np.array(pig_at(1000 * int(second))) * (SIZE * 2)).astype(int)
        return cv2.rectangle(cv2.resize(ground, SIZE), (x1, y1), (x2, y2), (250, 220, 20), -1)

    monkeypatch.setattr(loop, "CROP", 128)
    monkeypatch.setattr(teaching, "MOST_STEPS", 50)
    monkeypatch.setattr(trainer, "TURN_SECONDS", 0)
    movie = prepare(cut_movie(pigs, make_video(tmp_path / "sty.mp4", 36, fps=1, size=SIZE, draw=picture)))
    assert "when 20 checked keyframes have a pig on them. So far 0 have." in overview(cast.admin, pigs)
    task = cast.admin.next()
    assert [(item["boxes"], item["unproposed"]) for item in task["items"]] == [([], True)] * 30
    draw(cast.admin, task, pig_at)
    prepare()

    attempt = claim("training")
    waiting = descriptions.describe_movie.enqueue(movie)
    run_job(attempt)
    assert Run.objects.get().job.state == "queued" and Run.objects.get().checkpoint
    assert "The first model is being trained" in overview(cast.admin, pigs)
    run_job(attempt := claim("training"))
    assert attempt.job_id == waiting.pk
    drain("training")
    prepare()

    run = Run.objects.get()
    assert run.project.proposer == run.weights != "", (run.job.error, run.scores)
    assert (run.scores["keyframes_learned_from"], run.scores["keyframes_held_out"]) == (25, 5)
    boxes = list(movie.boxes.filter(model=run.weights))
    assert sum(iou_matrix(box.corners, pig_at(box.time_ms)).item() > 0.5 for box in boxes) >= 4
    assert len(boxes) <= 8 and min(box.time_ms for box in boxes) >= 30_000
    assert "has learned to find pigs" in overview(cast.admin, pigs)


def test_it_trains_again_as_more_come_and_takes_over_only_when_better(pigs, cast, prepare, finding):
    movie = prepare(bare_movie(pigs, 90))
    assert check(movie, 19) is None
    first = check(movie, 20)
    assert check(movie, 45) == first  # one at a time
    assert not finish(first, right=3, wrong=1)
    second = check(movie, 45)
    assert second != first and finish(second)
    assert check(movie, 89) == second
    assert not finish(check(movie, 90), ap=0.8, current=0.9)
    assert "was no better" in overview(cast.admin, pigs)


@pytest.mark.parametrize("change", [{"proposer": "lab/pigs"}, {"subject": "goat"}])
def test_it_does_not_overrule_an_admin(pigs, prepare, change):
    run = check(prepare(bare_movie(pigs, 20)), 20)
    if "proposer" in change:
        run.project.movies.get().thresholds.create(model="lab/pigs", value=0.5, default=0.5)
    type(pigs).objects.update(**change)
    assert not finish(Run.objects.get())


def test_validation_and_test_movies_teach_nothing(pigs, prepare):
    movies = [prepare(bare_movie(pigs, 25, split, split=split)) for split in ("val", "test")]
    assert [check(movie, 25) for movie in movies] == [None, None]
    assign_splits(pigs, {movies[0].pk: "train"})
    drain("labels")
    assert Run.objects.get().settings["keyframes"] == 25
    assert {one.movie for part in teaching.lessons_and_tests(pigs) for one in part} == {movies[0]}


def test_taking_over_spares_what_is_checked_or_held_and_late_boxes_count(pigs, cast, prepare, finding):
    movie = prepare(bare_movie(pigs, 70))
    done, held = cast.admin.next(), cast.annotators[0].next()
    draw(cast.admin, done)
    prepare()
    assert finish(Run.objects.get())
    prepare()
    proposed = movie.boxes.present().filter(origin="proposer").order_by("time_ms")
    assert [box.time_ms // 1000 for box in proposed.all()] == list(range(60, 70))

    Lease.objects.update(ends=timezone.now() - timedelta(seconds=1))
    teaching.teach_proposer.enqueue(pigs)
    prepare()
    assert proposed.count() == 40
    draw(cast.annotators[0], held)
    assert proposed.count() == 10


def test_a_corrected_subject_applies_to_what_nobody_has_checked(project, cast, prepare, finding):
    movie = prepare(bare_movie(project, 3))
    seen = []
    for subject in ("pedestrian", "cow", "mouse", "dog"):
        project.subject = subject
        save_settings(project, {project: ["subject"]})
        Box.objects.update(score=0.5)
        prepare()
        seen.append([box.score for box in movie.boxes.all()])
    assert seen == [[0.5] * 3, [0.99] * 3, [], [0.99] * 3]
    assert len(cast.admin.next()["items"]) == 3


def test_a_subject_corrected_while_the_proposer_looks_leaves_none_of_its_boxes(
    project, prepare, finding, monkeypatch
):
    def correct_it(*place):
        project.subject = "mouse"
        save_settings(project, {project: ["subject"]})

    monkeypatch.setattr(proposals, "read_still", correct_it)
    movie = prepare(bare_movie(project, 1))
    assert (movie.boxes.count(), movie.keyframes.filter(UNPROPOSED).count()) == (0, 1)


def test_the_assistant_asks_for_boxes_and_takes_no_unproposed_keyframe_for_empty(pigs, cast, prepare):
    decisions.turn(pigs, on=True)
    movie = prepare(bare_movie(pigs, 40))
    assert descriptions.undescribed([movie]) == {movie.pk}
    draw(cast.admin, cast.admin.next())
    prepare()
    cast.admin.do(expect="links")
    cast.admin.do(STAND, expect="propose")
    assert "would take them for empty" in cast.admin.client.get(f"/p/{pigs.slug}/assistant/").text
    assert cast.admin.next()["items"][0]["unproposed"]


def test_projects_of_an_earlier_version_recover(project, cast, prepare, finding):
    migration = import_module("pipeline.migrations.0004_unknown_subjects")
    stuck, barn = bare_movie(project, 2), type(project).objects.filter(pk=project.pk)
    barn.update(subject="cattle")
    propose_boxes.enqueue(stuck)
    Job.objects.update(state="failed", error="The proposer “detr” has no class “cattle”. It knows: cow.")
    migration.resume_movies(apps, None)
    prepare()
    assert stuck.boxes.count() == 2

    barn.update(subject="mouse")
    migration.say_which_mouse(apps, None)
    prepare()
    assert (stuck.boxes.count(), stuck.keyframes.filter(UNPROPOSED).count()) == (0, 2)

    place_people(bare_movie(project, 2, "desk")).boxes.update(model="detr")
    migration.say_which_mouse(apps, None)
    assert barn.get().subject == "computer mouse"
