"""Person ids, intervals and empty keyframes give the same figures in a project, a release and an export."""

import json

import polars as pl
import pytest

from detection.models import Box
from evaluation.models import Statistics
from evaluation.timeline import movie_intervals
from formats.annotations import KEYFRAME
from movies.models import Keyframe
from releases.freeze import freeze_now
from tests.evaluation.plain_files import save, tercet, tercet_json
from tests.evaluation.uploads import DETECTIONS, MAP, scored
from tests.frontend.quality_pages import text_of
from tests.releases import helpers
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, WALK


def rows(movie, seconds, action, *person, box=LEFT):
    return [(movie, second, *box, action, *person) for second in seconds]


def perfect(truths):
    return [(*row[:7], 0.9) for row in truths]


def import_truth(folder, truths):
    helpers.tercet("import", save(folder / "labels.csv", truths), "--split", "val")


def statistics(person, query=""):
    return person.client.get(f"{person.api}/statistics?{query}").json()["figures"]


def everywhere(project, person, folder, detections):
    """The measures, notes and statistics that each interface gives."""
    freeze_now(project, "v1")
    helpers.exported(folder / "out", "--release", "v1")
    found, export = save(folder / "found.csv", detections), folder / "out/val.csv"
    for version in ({}, {"release": "v1"}):
        score = scored(person, detections, **version)
        yield score["measures"], " ".join(score["notes"]), statistics(person, "release=v1" * len(version))
    for arguments in ([found, "--project", "lab"], [export, found]):
        result = tercet("evaluate", *arguments, "--video", "--json")
        yield json.loads(result.stdout), result.stderr, tercet_json("stats", export)


def video_maps(measures):
    return [row["map"] for row in measures["video"]]


@pytest.mark.parametrize("seconds", [range(2), range(6)])
def test_truth_imported_without_ids_has_no_video_map_and_no_tracklets(project, cast, tmp_path, seconds):
    truths = rows("hall", seconds, STAND)
    import_truth(tmp_path, truths)

    for measures, notes, figures in everywhere(project, cast.researcher, tmp_path, perfect(truths)):
        assert (measures["map"], "video" in measures) == (1, False)
        assert "Video-mAP needs person ids" in notes
        assert (figures["tracklets"], figures["unlinked_boxes"]) == (0, len(seconds))
    assert f"No person id links {len(seconds)} of the boxes" in text_of(cast.researcher, "statistics/")


def test_video_map_is_taken_over_the_movies_that_have_ids(project, cast, tmp_path):
    truths = rows("hall", range(6), STAND) + rows("yard", range(6), STAND, 0)
    import_truth(tmp_path, truths)

    for measures, notes, figures in everywhere(project, cast.researcher, tmp_path, perfect(truths)):
        assert video_maps(measures) == [1] * 4
        assert "leaves out 6 of the 12 keyframes" in notes and "They are in 'hall'" in notes
        assert figures["tracklet_lengths"] == [{"value": 6, "count": 1}]


def test_a_stretch_without_ids_counts_once_its_links_are_verified(project, cast, tmp_path):
    truths = rows("hall", range(3), STAND, 0) + rows("hall", range(5, 9), STAND)
    import_truth(tmp_path, truths)
    assert video_maps(scored(cast.researcher, perfect(truths))["measures"]) == [1] * 4
    assert statistics(cast.researcher)["tracklets"] == 1

    Box.objects.filter(time_ms__gt=5000).update(link_verified=True)  # and found to be four people
    Keyframe.objects.filter(time_ms__gt=5000).update(links_verified=True)

    assert statistics(cast.researcher)["tracklets"] == 5


def test_a_release_that_does_not_record_missing_ids_is_judged_by_its_rows(
    project, cast, tmp_path, monkeypatch
):
    truths = rows("hall", range(6), STAND)
    import_truth(tmp_path, truths)
    release = freeze_now(project, "v1")
    monkeypatch.setattr("releases.dataset.UNLINKED", "a table that 0.1.0 did not write")
    Statistics.objects.create(
        project=project, release=release, computed=release.frozen, figures={"tracklets": 6}
    )

    assert "video" not in scored(cast.researcher, perfect(truths), release="v1")["measures"]
    assert statistics(cast.researcher, "release=v1")["tracklets"] == 0


@pytest.mark.parametrize("slow_keyframes", [4, 20])
def test_each_movie_keeps_its_own_interval(project, cast, tmp_path, slow_keyframes):
    slow = rows("slow", [0, 2], SIT, 0) + rows("slow", range(4, 2 * slow_keyframes, 2), WALK, 0)
    # The person is away for one keyframe, which is as long as the other movie's interval.
    fast = rows("fast", range(4), STAND, 0) + rows("fast", range(5, 9), WALK, 0)
    import_truth(tmp_path, fast)
    project.interval_ms = 2000
    project.save()
    import_truth(tmp_path, slow)
    # A quarter of the slow walk, or less, is no match at an IoU of 0.5, unless each box is its own tube.
    found = perfect(fast + slow[:2]) + perfect(rows("slow", [4], WALK, box=(0.1, 0.1, 0.4, 0.8)))

    for measures, _, figures in everywhere(project, cast.researcher, tmp_path, found):
        linked = measures["video"][-1]["classes"]
        assert {row["id"]: row["support"] for row in linked} == {SIT: 1, STAND: 1, WALK: 2}
        assert [row["ap"] for row in linked[:2]] == [1, 1]
        assert [(pair["first_id"], pair["second_id"]) for pair in figures["npmi_same_person"]] == [
            (SIT, WALK)
        ]
        assert figures["intervals_ms"] == [1000, 2000]


@pytest.mark.parametrize(
    ("times", "stated", "interval"),
    [
        ([0, 8000], None, 1000),  # one gap alone is a stretch without people
        ([0, 8000], 8000, 8000),
        ([0, 1000, 6000, 11000], None, 1000),
        ([0, 4000, 8000], 1000, 4000),  # an import of every fourth second
        ([0, 500, 1000, 2000], 1000, 500),
        ([0], 2000, 2000),
    ],
)
def test_a_movies_interval_beside_one_of_a_second(times, stated, interval):
    keyframes = [("a", 1000 * second) for second in range(9)] + [("b", time) for time in times]
    found = movie_intervals(pl.DataFrame(keyframes, KEYFRAME, orient="row"), stated=stated and {"b": stated})
    assert found == {"a": 1000, "b": interval}


def test_rounded_thirds_of_a_second_make_one_tube(tmp_path):
    truth = save(tmp_path / "truth.csv", rows("a", [round(third / 3, 3) for third in range(9)], 1, 0))
    assert tercet_json("evaluate", truth, truth, "--video")["video"][0]["classes"][0]["support"] == 1


def test_an_export_is_scored_and_described_with_its_empty_keyframes(release, tmp_path):
    helpers.exported(tmp_path / "out", "--release", "v1")
    found = save(tmp_path / "found.csv", [*DETECTIONS, ("park", 2, *RIGHT, SIT, 0.99)])

    result = tercet("evaluate", tmp_path / "out/val.csv", found, "--json")

    on_release = tercet_json("evaluate", found, "--project", "lab", "--release", "v1")
    assert json.loads(result.stdout)["map"] == on_release["map"] == pytest.approx(MAP - 1 / 8)
    assert "includes val_empty_keyframes.csv" in result.stderr
    assert tercet_json("stats", tmp_path / "out/val.csv")["keyframes"] == 5


def test_people_without_a_label_beside_the_truth_count_too(tmp_path):
    truth = save(tmp_path / "val.csv", rows("a", [1], 1, 0))
    save(tmp_path / "val_unlabelled_people.csv", rows("a", [2], "", 0))
    found = save(tmp_path / "found.csv", rows("a", [1], 1, 0.5) + rows("a", [2], 1, 0.9))

    scores = tercet_json("evaluate", truth, found, "--actors")

    assert (scores["map"], scores["actors"]) == (0.5, {"ap": 1, "support": 2})
