"""A proposer with known scores, through the real jobs, corrected by a simulated annotator."""

from types import SimpleNamespace

import numpy as np
import pytest
from django.template.loader import render_to_string

from core.boxes import MOST_BOXES
from detection import proposals
from detection.calibration import calibrate
from detection.faster_rcnn import COCO
from pipeline.ingest.preparation import propose_boxes
from tests.support.scenes import LEFT, RIGHT, bare_movie, relink

POSTER = (0.45, 0.1, 0.55, 0.3)


@pytest.fixture
def propose(project, monkeypatch):
    """Adds a movie in which the proposer, whose own threshold is 0.9, sees these boxes on every keyframe."""
    monkeypatch.setattr(proposals, "read_still", lambda *place: None)
    project.proposer = "simulated"
    project.save()

    def add(seen, seconds=12):
        def find(stills, threshold):
            rows = np.array([(*box, score) for box, score in seen.items()])
            return [rows[rows[:, 4] >= threshold]] * len(stills)

        proposer = SimpleNamespace(name=project.proposer, threshold=0.9, propose=find)
        monkeypatch.setattr(proposals, "_loaded", {(proposer.name, "person"): proposer})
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


def test_a_crowd_keeps_only_as_many_boxes_as_a_keyframe_can_confirm(propose):
    crowd = {(n / 1000, 0, n / 1000 + 0.1, 1): 1 - n / 10_000 for n in range(MOST_BOXES + 1)}

    assert first_boxes(propose(crowd, seconds=1)) == pytest.approx(np.array(list(crowd)[:MOST_BOXES]))


def test_calibration_finds_where_candidates_become_likelier_right_than_wrong():
    random = np.random.default_rng(0)
    scores = random.uniform(0.3, 1, 20_000)
    hit = random.random(len(scores)) < scores**2
    assert calibrate(scores, hit, default=0.95) == pytest.approx(0.5**0.5, abs=0.04)


@pytest.mark.parametrize(("chosen", "later"), [("", "faster-rcnn"), ("detr", "detr")])
def test_detr_stands_in_until_faster_rcnn_can_be_had_unless_it_is_chosen(
    project, settings, weight_host, monkeypatch, caplog, chosen, later
):
    settings.PROPOSER = ""
    monkeypatch.setattr(proposals, "_loaded", {})
    monkeypatch.setattr(proposals, "_load", lambda name, subject: SimpleNamespace(name=name))
    assert "next movie" in card(project)
    first = proposals.proposer_of(project)
    project.refresh_from_db()
    assert proposals.proposer_of(project) is first
    assert first.name == "detr"
    assert caplog.text.count("DETR proposes the boxes instead") == 1
    assert "DETR proposes the boxes instead" in card(project)

    project.proposer = chosen
    project.save()
    (weight_host / "coco-e3b0c442.pth").touch()  # the hash of nothing
    monkeypatch.setattr(COCO.value, "url", COCO.url.replace("00000000", "e3b0c442"))
    proposals._default.cache_clear()  # as in the next process

    assert proposals.proposer_of(project).name == project.proposer == later
    assert ("instead" in card(project)) == (later == "detr")
