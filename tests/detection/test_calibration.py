"""A proposer with known scores, through the real jobs, corrected by a simulated annotator."""

from types import SimpleNamespace

import numpy as np
import pytest
from django.template.loader import render_to_string

from detection import proposing
from detection.calibration import calibrate
from pipeline.preparing import propose_boxes
from tests.scenes import LEFT, RIGHT, bare_movie, relink

POSTER = (0.45, 0.1, 0.55, 0.3)


@pytest.fixture
def propose(project, monkeypatch):
    """Adds a movie in which the proposer, whose own threshold is 0.9, sees these boxes on every keyframe."""
    monkeypatch.setattr(proposing, "read_still", lambda *place: None)
    project.proposer = "simulated"
    project.save()

    def add(seen, seconds=12):
        def find(stills, threshold):
            rows = np.array([(*box, score) for box, score in seen.items()])
            return [rows[rows[:, 4] >= threshold]] * len(stills)

        proposer = SimpleNamespace(name=project.proposer, threshold=0.9, propose=find)
        monkeypatch.setattr(proposing, "_loaded", {(proposer.name, "person"): proposer})
        movie = bare_movie(project, seconds, f"movie{project.movies.count()}")
        propose_boxes.enqueue(movie)
        relink(monkeypatch)
        return movie

    return add


def correct(annotator, people):
    def answer(item):
        ids = {tuple(box["box"]): box["id"] for box in item["boxes"]}
        return {"boxes": [{"id": ids.get(box), "box": box} for box in people]}

    while (task := annotator.next()) and task["stage"] == "boxes":
        assert annotator.send(task, answer).status_code == 200


def first_boxes(movie):
    return [box.corners for box in movie.boxes.filter(time_ms=0).order_by("x1")]


def card(project):
    return " ".join(render_to_string("project/_proposer.html", {"project": project}).split())


def test_added_boxes_lower_the_threshold_for_later_movies(project, cast, propose):
    seen = {LEFT: 0.99, RIGHT: 0.7, POSTER: 0.5}
    assert first_boxes(propose(seen)) == [LEFT]
    correct(cast.annotators[0], [LEFT, RIGHT])
    assert "added</dt><dd>50.0%" in card(project) and "removed</dt><dd>0.0%" in card(project)
    assert first_boxes(propose(seen)) == [LEFT, RIGHT]
    assert "threshold</dt><dd>0.601" in card(project) and "from 0.9." in card(project)


def test_removed_boxes_raise_it(project, cast, propose):
    seen = {LEFT: 0.99, RIGHT: 0.98, POSTER: 0.93}
    assert first_boxes(propose(seen)) == [LEFT, POSTER, RIGHT]
    correct(cast.annotators[0], [LEFT, RIGHT])
    assert "added</dt><dd>0.0%" in card(project) and "removed</dt><dd>33.3%" in card(project)
    assert first_boxes(propose(seen)) == [LEFT, RIGHT]


def test_a_few_corrections_unchecked_keyframes_and_other_models_move_nothing(project, cast, propose):
    seen = {LEFT: 0.99, RIGHT: 0.7}
    propose(seen, seconds=4)
    correct(cast.annotators[0], [LEFT, RIGHT])
    assert first_boxes(propose(seen)) == [LEFT]
    assert first_boxes(propose(seen)) == [LEFT]
    correct(cast.annotators[0], [LEFT, RIGHT])
    project.proposer = "another"
    project.save()
    assert first_boxes(propose(seen)) == [LEFT]


def test_calibration_finds_where_candidates_become_likelier_right_than_wrong():
    random = np.random.default_rng(0)
    scores = random.uniform(0.3, 1, 20_000)
    hit = random.random(len(scores)) < scores**2
    assert calibrate(scores, hit, default=0.95) == pytest.approx(0.5**0.5, abs=0.04)


def test_a_project_keeps_its_fallback_and_says_so(project, settings, weight_host, detr, monkeypatch, caplog):
    settings.PROPOSER = ""
    monkeypatch.setattr(proposing, "_loaded", {})
    monkeypatch.setattr("detection.hub_detector.HubDetector", lambda source: detr.detector)
    assert "next movie" in card(project)
    first = proposing.proposer_of(project)
    project.refresh_from_db()
    assert proposing.proposer_of(project) is first
    assert project.proposer == "detr"
    assert "DETR proposes the boxes instead" in caplog.text
    assert "DETR proposes the boxes instead" in card(project)
