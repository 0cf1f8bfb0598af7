"""Filling holes and dropping flickers, in the worker and on a plain file."""

from types import SimpleNamespace

import numpy as np
import pytest

from detection import proposals
from detection.box_doubts import doubts_at
from detection.corrections import calibrated_threshold
from detection.mending import mend
from detection.tracks import Scene
from jobs.attempts import claim
from jobs.runner import run
from linking import tracker
from pipeline.ingest.preparation import propose_boxes
from tests.support.candidates import give_candidates
from tests.support.scenes import bare_movie, relink
from tests.support.videos import make_video


def person(left, score=0.95):
    return [left, 0.3, round(left + 0.1, 5), 0.8, score]


def scene_of(candidates, cuts=(), interval=1000):
    rows = {interval * index: np.array(each, float).reshape(-1, 5) for index, each in enumerate(candidates)}
    return Scene(rows, cuts, interval, 16 / 9)


def mended(candidates, **options):
    scene = scene_of(candidates, **options)
    return [mend(scene, time, 0.9).tolist() for time in scene.rows]


def test_a_hole_is_filled_by_the_weak_candidate_on_the_way_and_by_no_other():
    found = [[person(0.1)], [person(0.8, 0.85), person(0.21, 0.5)], [person(0.3)]]

    assert mended(found)[1] == [person(0.21, 0.5)]


def test_with_no_candidate_someone_who_stands_or_walks_straight_is_placed_from_motion():
    walking = [[person(0.1)], [person(0.2)], [], [person(0.4)], [person(0.5)]]
    standing = [[person(0.4)], [], [], [person(0.4)]]

    assert mended(walking)[2] == [person(0.3, 0)]
    assert mended(standing)[1:3] == [[person(0.4, 0)]] * 2


@pytest.mark.parametrize(("hole", "options"), [(3, {}), (1, {"cuts": [2000]}), (1, {"interval": 5000})])
def test_nothing_is_filled_in_a_long_hole_across_a_cut_or_between_distant_keyframes(hole, options):
    found = [[person(0.4)], *[[]] * hole, [person(0.4)]]

    assert mended(found, **options) == found


def test_a_box_that_flickers_once_goes_unless_the_proposer_is_sure():
    assert mended([[], [person(0.1, 0.92), person(0.7, 0.99)], []])[1] == [person(0.7, 0.99)]


def test_a_subject_that_darts_about_is_no_flicker():
    found = [
        [[left, top, left + 0.03, top + 0.03, 0.92]] for left, top in ((0.1, 0.1), (0.8, 0.2), (0.3, 0.8))
    ]

    assert mended(found) == found


def test_each_kind_of_doubt_is_a_stop_among_few_people_and_a_steady_weak_candidate_only_once():
    one, coat = [person(0.4)], person(0.8, 0.7)
    found = [one, [], one, one, [*one, coat], [*one, coat], one, one, [], [], [], [person(0.1, 0.91)], [], []]
    candidates, shown = scene_of(found), scene_of(mended(found))

    stops = {
        time // 1000: doubt.kind
        for time in shown.rows
        for doubt in doubts_at(time, shown, candidates, 0.9)
        if doubt.stop
    }

    assert stops == {1: "filled", 4: "weak", 8: "count", 11: "dropped"}


def test_the_worker_and_the_command_mend_alike_and_before_anyone_sees(project, cast, monkeypatch, tmp_path):
    found = [{9: [], 10: [], 19: [person(0.4, 0.6)]}.get(second, [person(0.4)]) for second in range(22)]

    def proposer():
        remaining = iter(scene_of(found).rows.values())
        return SimpleNamespace(
            name="given", threshold=0.9, propose=lambda stills, floor: [next(remaining) for _ in stills]
        )

    stored = proposer()
    monkeypatch.setattr(proposals, "read_still", lambda *place: None)
    monkeypatch.setattr("pipeline.ingest.preparation.proposer_if_any", lambda project: stored)
    movie = bare_movie(project, 22)
    propose_boxes.enqueue(movie)
    run(claim("models"))
    first = cast.annotators[0].next()
    relink(monkeypatch)

    assert len(first["items"]) == 8
    assert cast.annotators[0].post("tasks/check", ticket=first["ticket"]).json()["tasks"] is None
    boxes = [[[*box.corners, box.score]] for box in movie.boxes.filter(origin="proposer").order_by("time_ms")]
    on_file = tracker.proposed(make_video(tmp_path / "file.mp4", 22, fps=2), 1000, proposer())
    assert boxes == [sighting.people.tolist() for sighting in on_file] == mended(found)
    items = cast.annotators[1].next()["items"]
    assert [item["time"] for item in items if item["boxes"][0].get("filled")] == [9000, 10000, 19000]


def test_boxes_that_were_filled_in_and_kept_do_not_move_the_threshold(project, cast):
    give_candidates(bare_movie(project, 30), [[person(0.4, 0.6 if n % 2 else 0.95)] for n in range(30)])
    cast.annotators[0].do(expect="boxes")

    assert calibrated_threshold(project, "given", 0.9) == 0.9
