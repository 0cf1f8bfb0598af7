"""Imports that meet videos, the proposer's boxes and people's work."""

import pytest
from django.core.files.storage import default_storage

from detection.models import Box
from movies.files import still_name
from movies.models import Movie
from movies.new_movie import Placement
from pipeline.ingest.preparation import link_people
from quality.summaries import behind, refresh
from tests.formats import samples
from tests.releases.helpers import exported
from tests.releases.imports import LEFT, RIGHT, WALKING, imported, links, table, written
from tests.support import scenes
from tests.support.scenes import (
    STAND,
    WALK,
    bare_movie,
    cut_movie,
    drain,
    finish,
    place_people,
    relink,
    truth,
    use_preset,
    with_blank_video,
)
from tests.support.videos import make_video, read_number


def frame_shown(movie, time_ms):
    with default_storage.open(still_name(movie.pk, time_ms)) as still:
        return read_number(still.read())


def pixel_movie(project, name="hall", width=200, height=100, fps=10, seconds=3):
    movie = bare_movie(project, seconds, name)
    Movie.objects.filter(pk=movie.pk).update(width=width, height=height, fps=fps)
    with_blank_video(movie)


@pytest.mark.parametrize("video_id", ["my hall", "my hall.mp4", "my_hall"])
def test_a_video_finds_the_labels_that_came_before_it(project, tmp_path, video_id):
    imported(
        written(tmp_path, "a.csv", [f"{video_id},{time},{LEFT},14,7" for time in (2, 2.5)]), "--split", "val"
    )
    before = table(tmp_path, "val.csv")

    movie = cut_movie(project, make_video(tmp_path / "my hall.mp4", 6), Placement(window=(1000, 6000)))

    assert (project.movies.count(), movie.split) == (1, "val")
    assert [frame_shown(movie, time_ms) for time_ms in (2000, 2500)] == [20, 25]
    assert table(tmp_path, "val.csv") == before != []


def test_keyframes_off_the_grid_get_stills_in_a_movie_that_is_already_cut(project, cast, tmp_path):
    movie = cut_movie(project, make_video(tmp_path / "hall.mp4", 3))
    rows = [f"hall,{time},{LEFT},14,7" for time in (0.5, 1.7, 60)]

    report = imported(written(tmp_path, "a.csv", rows), "--proposals")
    drain("media")

    assert "1 keyframe outside the footage of 'hall'" in report["notes"][0]
    assert [frame_shown(movie, time_ms) for time_ms in (500, 1700)] == [5, 17]
    finish(cast.annotators, WALK)
    assert truth() == {0: [WALK], 1: [WALK]}


@pytest.mark.parametrize("video_first", [True, False])
def test_proposals_go_straight_to_verifiers(project, cast, tmp_path, video_first):
    video = make_video(tmp_path / "hall.mp4", 3)
    if video_first:
        cut_movie(project, video)
    imported(written(tmp_path, "a.csv", [*WALKING, f"hall,0,{LEFT},17,7"]), "--proposals")
    if not video_first:
        assert cast.admin.next() is None
        cut_movie(project, video)

    task = cast.annotators[0].do(WALK, expect="verify")
    assert [item["candidates"] for item in task["items"]] == [[WALK, 17], [WALK], [WALK]]
    assert truth() == {}
    cast.annotators[1].do(WALK, expect="verify")
    assert table(tmp_path) == WALKING


@pytest.mark.parametrize("video_first", [True, False])
def test_truth_without_person_ids_exports_at_once_and_is_then_linked(
    project, cast, tmp_path, monkeypatch, video_first
):
    video = make_video(tmp_path / "hall.mp4", 3)
    if video_first:
        cut_movie(project, video)
    imported(written(tmp_path, "a.csv", [row.removesuffix(",7") for row in WALKING]))
    movie = project.movies.get() if video_first else cut_movie(project, video)
    link_people.enqueue(movie)
    assert [row[-1] for row in table(tmp_path)] == ["0", "1", "2"]

    relink(monkeypatch)
    assert len(table(tmp_path)) == 3
    cast.annotators[0].do(expect="links")

    assert [row[-4:] for row in table(tmp_path)] == ["14,0"] * 3
    assert cast.annotators[0].next() is None


def test_boxes_without_ids_are_linked_before_anyone_labels_them(project, cast, tmp_path, monkeypatch):
    bare_movie(project, 3, "hall")
    imported(written(tmp_path, "a.csv", [f"hall,{second},{LEFT},," for second in range(3)]))
    assert cast.admin.next() is None

    relink(monkeypatch)

    cast.admin.do(expect="links")
    assert len(cast.admin.do(STAND, expect="propose")["items"]) == 3


def test_the_proposers_boxes_give_way_and_the_files_ids_are_kept(project, cast, tmp_path):
    movie = place_people(bare_movie(project, 5, "hall"), lambda _: {7: scenes.RIGHT}, stage="boxes")
    refresh(movie.pk)
    task = cast.annotators[0].next()

    imported(written(tmp_path, "a.csv", WALKING))

    assert behind(project) == [movie.pk]
    assert table(tmp_path) == WALKING
    other = Box.objects.get(time_ms=4000).person
    assert other != 7
    assert links() == [(1000, 7), (2000, 7), (4000, other)]
    receipt = cast.annotators[0].send(task, scenes.seeing(task, [])).json()
    assert (receipt["counted"], receipt["uncounted"]) == (2, 3)
    assert table(tmp_path)[:3] == WALKING


def test_what_people_have_confirmed_is_left_alone_with_its_person_ids(project, cast, tmp_path):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2, "hall"), lambda _: {7: scenes.RIGHT}, stage="boxes")
    finish([cast.admin], STAND)
    theirs = table(tmp_path)

    report = imported(
        written(tmp_path, "a.csv", WALKING), written(tmp_path, "b.csv", ["hall,0"]), "--replace"
    )

    assert (report["worked_on"], report["keyframes"], report["excluded_keyframes"]) == (2, 1, 0)
    assert theirs == [f"hall,000{second},{RIGHT},12,7" for second in range(2)]
    assert table(tmp_path) == [*theirs, f"hall,0002,{LEFT},14,15"]


def test_a_vote_on_imported_proposals_protects_them(project, cast, tmp_path):
    bare_movie(project, 3, "hall")
    imported(written(tmp_path, "a.csv", WALKING), "--proposals")
    cast.annotators[0].do(WALK, expect="verify")

    assert imported(tmp_path / "a.csv")["worked_on"] == 3
    assert truth() == {}


def test_excluded_keyframes_leave_the_queue(project, cast, tmp_path):
    place_people(bare_movie(project, 3, "hall"), stage="boxes")

    imported(written(tmp_path, "train_excluded_timestamps.csv", ["hall,0000"]))

    assert [item["time"] for item in cast.admin.next()["items"]] == [1000, 2000]


def test_tracks_go_to_proposers_and_are_not_settled(project, cast, tmp_path):
    pixel_movie(project)

    report = imported(written(tmp_path, "tracks.txt", samples.MOT), "--movie", "hall", "--split", "test")

    assert (report["boxes_to_label"], report["moved_movies"]) == (2, {"test": 1})
    assert table(tmp_path, "test.csv") == []
    assert len(cast.annotators[0].do(STAND, expect="propose")["items"]) == 2


def test_exported_tracks_come_back_in_their_split(project, tmp_path):
    pixel_movie(project)
    imported(written(tmp_path, "val.csv", WALKING))
    exported(tmp_path / "mot", "--format", "mot")
    project.movies.all().delete()
    pixel_movie(project)

    assert imported(tmp_path / "mot")["moved_movies"] == {"val": 1}
    assert links() == [(1000, 7), (2000, 7)]


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        ("a.xml", samples.CVAT.encode(), {0: [STAND, 81], 1: [STAND, 81]}),
        ("a.json", samples.via((0, {"1": "0"}), (1, {"1": "1"})).encode(), {0: [STAND], 1: [81]}),
        ("a.pkl", samples.tube_pickle(), {0: [81], 1: [81]}),
        ("a.csv", samples.FRAME_TABLE.encode(), {0: [81], 1: [81]}),
    ],
    ids=["cvat", "via", "pickle", "frames"],
)
def test_named_labels_are_matched_by_name_and_new_ones_added(project, tmp_path, name, contents, expected):
    pixel_movie(project)
    (tmp_path / name).write_bytes(contents)

    assert imported(tmp_path / name)["new_labels"] == ["wave"]

    assert truth() == expected
    assert imported(tmp_path / name)["unchanged"] == 2


def test_a_folder_of_boxes_by_frame_is_one_source(project, tmp_path):
    pixel_movie(project)
    for frame in ("00001", "00011"):
        written(tmp_path, f"labels/walk/hall/{frame}.txt", "1 20 10 80 90")

    imported(tmp_path / "labels")

    assert table(tmp_path) == [f"hall,000{second},{LEFT},14,0" for second in range(2)]


def test_real_tracks_and_action_tubes_land_on_their_movies(project, test_data, tmp_path):
    project.interval_ms = 200
    project.save()
    cut_movie(project, test_data / "tracks/TUD-Campus/TUD-Campus.mp4")
    clip = cut_movie(project, next((test_data / "jhmdb/clips").glob("clip000.*")))

    tracks = imported(test_data / "tracks/TUD-Campus/gt.txt")
    tubes = imported(test_data / "jhmdb/boxes.csv")

    assert tracks["boxes_to_label"] == tracks["boxes"] > 50
    assert tubes["labels"] == clip.keyframes.count()
    assert table(tmp_path)[0] == "clip000,0000,0.247,0.258,0.416,0.921,81,0"
