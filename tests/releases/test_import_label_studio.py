import json

import pytest

from detection.models import Box
from pipeline.ingest.intake import add_movie
from tests.releases.helpers import tercet
from tests.releases.imports import imported, refusal, table, written
from tests.support.scenes import SIT, STAND, WALK, bare_movie, drain, with_blank_video
from tests.support.videos import make_video

VIDEO = "/data/upload/3/0a1b2c3d-hall.mp4"


def point(frame, x, enabled=True, **more):
    """At Label Studio's 24 frames a second, where the movie has 25."""
    box = {"x": x, "y": 10, "width": 20, "height": 50}
    return {"frame": frame, "time": frame / 24, "enabled": enabled, **box, **more}


def track(label, *points, **more):
    value = {"framesCount": 24 * 6, "duration": 6, "sequence": points, "labels": [label]}
    return {"from_name": "box", "to_name": "video", "type": "videorectangle", "value": value, **more}


def stretch(label, start, end):
    value = {"ranges": [{"start": start, "end": end}], "timelinelabels": [label]}
    return {"from_name": "labels", "to_name": "video", "type": "timelinelabels", "value": value}


def by(annotator, *results, **more):
    return {"completed_by": annotator, "result": results, **more}


def task(*annotations, video=VIDEO, predictions=()):
    return {"annotations": annotations, "predictions": predictions, "data": {"video": video}}


@pytest.fixture
def saved(project, tmp_path):
    with_blank_video(bare_movie(project, 6, "hall"))
    return lambda *entries: written(tmp_path, "export.json", json.dumps(entries))


def seen(folder):
    """Each row's second, left edge and action."""
    rows = (row.split(",") for row in table(folder))
    return [(int(row[1]), float(row[2]), int(row[6])) for row in rows]


def test_rectangles_move_between_enabled_points_and_last_to_the_end(saved, tmp_path):
    walker = track("walk", point(1, 10), point(49, 30, enabled=False), point(97, 60))

    imported(saved(task(by(1, walker, track("car", point(1, 70))))))

    assert seen(tmp_path) == [(0, 0.1, WALK), (1, 0.2, WALK), (2, 0.3, WALK), (4, 0.6, WALK), (5, 0.6, WALK)]


@pytest.mark.parametrize("form", ["short", "stored", "choices"])
def test_the_other_forms_of_export_give_the_same_labels(saved, tmp_path, form):
    region = track("sit", point(25, 10, enabled=False))
    choice = {"id": "a", "from_name": "action", "value": {"choices": ["sit"]}}
    entries = {
        "short": {"video": "/data/local-files/?d=a%20b/hall.mp4", "box": [region["value"]], "annotator": 1},
        "stored": by(1, region, task={"data": {"clip": "https://example.org/hall.mp4?signed=a/b"}}),
        "choices": task(by(1, track("Person", point(25, 10, enabled=False), id="a"), choice)),
    }

    imported(saved(entries[form]))

    assert seen(tmp_path) == [(1, 0.1, SIT)]


def test_a_rotated_rectangle_becomes_the_upright_box_around_it(saved, tmp_path):
    imported(saved(task(by(1, track("sit", point(1, 50, enabled=False, rotation=90))))))

    assert table(tmp_path) == [f"hall,0000,0.219,0.100,0.500,0.456,{SIT},0"]


def test_several_annotations_are_never_merged(saved, tmp_path):
    sits, stands = (track(label, point(1, 10, enabled=False)) for label in ("sit", "stand"))
    rivals = saved(task(by(1, sits), by(2, stands), by(3, sits, was_cancelled=True)))

    assert "the annotators 1, 2 labelled the same videos" in refusal(rivals)
    assert "annotator 2 on 'hall'" in str(imported(rivals, "--setting", "annotator=2")["notes"])
    assert seen(tmp_path) == [(0, 0.1, STAND)]
    imported(saved(task(by(1, sits, ground_truth=True), by(2, stands))), "--replace")
    assert seen(tmp_path) == [(0, 0.1, SIT)]


def test_predictions_are_never_ground_truth(saved, tmp_path):
    guess = {"result": [track("stand", point(25, 10, enabled=False), score=1)]}

    assert "Import it as proposals" in refusal(saved(task(predictions=[guess])))
    assert "Import it as proposals" in refusal(saved(task(predictions=[{"result": [stretch("sit", 1, 9)]}])))
    imported(saved(task(predictions=[guess])), "--proposals")
    assert seen(tmp_path) == [] and Box.objects.count() == 1
    accepted = by(1, track("sit", point(1, 10, enabled=False), score=0.2))
    assert "1 of the predictions" in str(imported(saved(task(accepted, predictions=[guess])))["notes"])
    assert seen(tmp_path) == [(0, 0.1, SIT)]


def test_timeline_labels_are_spans_at_a_rate_that_must_be_given(db, tmp_path):
    entries = [task(by(1, stretch("groom", 1, 48), stretch("rest", 49, 120)))]
    file = written(tmp_path, "export.json", json.dumps(entries))

    assert "frame-rate=24" in refusal(file)
    imported(file, "--setting", "frame-rate=24")

    tercet("export", tmp_path / "table.csv", "--format", "bouts")
    rows = [row.split(",") for row in (tmp_path / "table.csv").read_text().splitlines()[1:]]
    assert [(row[0], row[2]) for row in rows] == [('"hall"', '"groom"'), ('"hall"', '"rest"')]
    assert float(rows[0][4]) == pytest.approx(2, abs=0.5)


def test_a_file_with_both_kinds_gives_its_timeline_to_the_people_on_a_second_import(saved, tmp_path):
    file = saved(task(by(1, track("person", point(1, 10), point(49, 10, False)), stretch("sit", 1, 72))))

    assert "regions=timeline" in str(imported(file)["notes"])
    imported(file, "--setting", "regions=timeline", "--individual", "unnamed=0")
    assert seen(tmp_path) == [(second, 0.1, SIT) for second in range(3)]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([task(by(1, {"from_name": "a", "value": {"choices": ["day"]}}))], "no video rectangles"),
        ([task(by(1, track("sit", {"frame": 1, "time": 0.04})))], "incomplete or damaged"),
        ([task(by(1, track("sit", point(1, float("nan")))))], "incomplete or damaged"),
        ([task(by(1, track("sit", point(1, 1))), video=f"s3://{f}/hall.mp4") for f in "ab"], "two videos"),
        ([task(by(1, track("sit", point(1, 1))), video="yard.mp4")], "Add the movie first"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, entries, cause):
    assert cause in refusal(saved(*entries))


def test_a_real_trackers_results_are_boxes_to_check(project, test_data, tmp_path):
    add_movie(project, make_video(tmp_path / "hall.mp4", 2))
    drain("media")

    imported(test_data / "custom/labelstudio_video.json", "--movie", "hall")

    assert Box.objects.filter(time_ms=0).count() == 3
    assert not project.movies.get().keyframes.filter(checked=True).exists()
