"""Bundles are read here by the rules that SlowFast's and MMAction2's loaders follow."""

import csv
import io
import pickle
import runpy
import shutil
from fractions import Fraction

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from movies.models import Keyframe
from movies.new_movie import Placement
from pipeline.reopen import set_status
from projects.models import Label
from projects.vocabulary import NewLabel, add_labels
from releases.exports.stretches import MARGIN_FRAMES, stretches_of
from releases.manifest import MovieEntry
from tests.releases.helpers import exported, label, lines, read_folder, tercet, unzipped
from tests.support.scenes import LEFT, STAND, TALK, bare_movie, cut_movie, place_people, use_preset
from tests.support.videos import make_video, read_jpeg, read_number

NTSC = Fraction(30000, 1001)


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode())))


def places(files):
    """From a bundle's video id and timestamp to the movie and its milliseconds."""
    return {
        (row["video_id"], int(row["timestamp"])): (row["movie"], round(float(row["movie_timestamp"]) * 1000))
        for row in table(files["keyframes.csv"])
    }


def slowfast_clip(files, folder, video_id, second):
    rows = [line.split() for line in lines(files["frame_lists/train.csv"])[1:]]
    paths = [row[3] for row in rows if row[0] == video_id]
    assert 902 <= second <= 1798
    return [files[f"frames/{paths[(second - 900) * 30 + step]}"] for step in (-32, 0, 31)]


def mmaction2_clip(files, folder, video_id, timestamp):
    source = runpy.run_path(folder / "config.py")["train_dataloader"]["dataset"]
    centre = source["fps"] * (timestamp - source["timestamp_start"]) + 2
    return [files[f"frames/{video_id}/img_{centre + step:05}.jpg"] for step in (-60, 0, 60)]


@pytest.fixture
def filmed(project, cast, tmp_path):
    """Labels one person throughout a numbered video."""

    def film(seconds, fps, interval_ms=1000, window=None):
        project.interval_ms = interval_ms
        use_preset(project, "solo")
        video = make_video(tmp_path / "clip.mp4", seconds, fps)
        movie = place_people(cut_movie(project, video, Placement(window=window)))
        label(cast.admin, STAND)
        return movie

    return film


@pytest.mark.parametrize(("fps", "interval_ms"), [(25, 1000), (NTSC, 700), (60, 250)])
def test_boxes_land_on_the_frame_that_was_labelled(filmed, tmp_path, fps, interval_ms):
    times = list(
        filmed(2.2, fps, interval_ms).keyframes.order_by("time_ms").values_list("time_ms", flat=True)
    )

    for name, clip in (("slowfast", slowfast_clip), ("mmaction2", mmaction2_clip)):
        files = exported(tmp_path / name, "--format", name, "--frames")
        keys = [(row.split(",")[0], int(row.split(",")[1])) for row in lines(files["annotations/train.csv"])]

        assert [places(files)[key] for key in keys] == [("clip", time) for time in times]
        shown = [read_number(clip(files, tmp_path / name, *key)[1]) for key in keys]
        assert shown == [time * fps // 1000 for time in times]


def test_frames_come_only_on_request_and_after_an_estimate(filmed, cast, tmp_path):
    filmed(2, 10).project.movies.update(columns={"dose": "5"})
    get = cast.researcher.client.get

    without = exported(tmp_path / "without", "--format", "mmaction2")
    said = tercet("export", tmp_path / "with", "--format", "mmaction2", "--frames").stderr
    estimate = get("/api/projects/lab/exports/frames").json()

    files = read_folder(tmp_path / "with")
    sizes = [len(data) for name, data in files.items() if name.startswith("frames/")]
    assert not [name for name in without if name.endswith(".jpg")]
    assert said.startswith(f"The {len(sizes)} frames will take about")
    assert estimate == {"frames": len(sizes), "bytes": pytest.approx(sum(sizes), rel=0.2)}
    assert "Estimated size" in get("/p/lab/export/download?format=mmaction2&frames=on").text
    assert unzipped(get("/p/lab/export/download?format=mmaction2&frames=on&agreed=on")) == files
    assert "only with a SlowFast" in tercet("export", tmp_path / "ava", "--frames", fails=True).stderr


def test_frames_are_refused_before_any_is_made_if_they_cannot_all_be(filmed, cast, tmp_path, monkeypatch):
    movie = filmed(1, 10)
    export = ("export", tmp_path / "out", "--format", "slowfast", "--frames")
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    monkeypatch.setattr("releases.exports.downloads.MOST_FRAMES", 100)

    assert "That disk has only" in tercet(*export, fails=True).stderr
    refusal = cast.researcher.client.get("/api/projects/lab/exports/slowfast.zip?frames=true")
    assert "at most 100" in refusal.json()["detail"]
    movie.project.movies.update(sha256="")
    assert "has none for: clip" in tercet(*export, fails=True).stderr
    assert not (tmp_path / "out").exists()


def test_frames_show_nothing_flagged_and_nothing_outside_the_window(filmed, tmp_path):
    movie = filmed(9, 10, window=(2500, 7500))
    set_status(movie, [5000], Keyframe.Status.FLAGGED)

    files = exported(tmp_path / "out", "--format", "slowfast", "--frames")

    pictures = [read_jpeg(data) for name, data in files.items() if name.startswith("frames/")]
    shown = {read_number(picture) for picture in pictures if picture.std() > 1}
    assert shown == {*range(25, 45), *range(55, 75)}
    assert lines(files["annotations/train_excluded_timestamps.csv"]) == ["clip,0903"]


def test_a_long_movie_is_chunked_and_an_ava_shaped_one_is_left_alone(project, cast, tmp_path):
    use_preset(project, "solo")
    for name, seconds in (("long", [0, 896, 897, 2000]), ("ava", [902, 1798])):
        movie = bare_movie(project, 0, name)
        Keyframe.objects.bulk_create(Keyframe(movie=movie, time_ms=s * 1000, has_still=True) for s in seconds)
        place_people(movie)
    label(cast.admin, STAND)

    files = exported(tmp_path, "--format", "slowfast")

    assert places(files) == {
        ("ava", 902): ("ava", 902_000),
        ("ava", 1798): ("ava", 1_798_000),
        ("long", 902): ("long", 0),
        ("long", 1798): ("long", 896_000),
        ("long@2", 902): ("long", 897_000),
        ("long@3", 902): ("long", 2_000_000),
    }
    listed = {line.split()[0] for line in lines(files["frame_lists/train.csv"])[1:]}
    assert listed == {line.split(",")[0] for line in lines(files["annotations/train_boxes.csv"])}


@given(
    st.sets(
        st.integers(0, 100) | st.integers(0, 3_000_000) | st.integers(900, 1800).map(lambda s: s * 1000),
        min_size=1,
        max_size=8,
    )
)
def test_every_keyframe_gets_a_frame_of_its_own_with_room_on_both_sides(times):
    movie = MovieEntry(1, "movie", "train", "", 0, 0, 0, 1000, 3000, 0, 0)
    stretches = stretches_of(movie, sorted(times))

    assert [time for stretch in stretches for time in stretch.by_frame().values()] == sorted(times)
    assert len({stretch.name for stretch in stretches}) == len(stretches)
    for stretch in stretches:
        assert min(stretch.by_frame()) >= MARGIN_FRAMES
        assert max(stretch.by_frame()) + MARGIN_FRAMES < stretch.length <= 900 * 30 + 1


def test_configs_name_only_files_that_are_there(labelled, tmp_path):
    slowfast = exported(tmp_path / "slowfast", "--format", "slowfast")
    mmaction2 = exported(tmp_path / "mmaction2", "--format", "mmaction2")

    config = yaml.safe_load(slowfast["config.yaml"])
    ava = config["AVA"]
    named = [*ava["TRAIN_GT_BOX_LISTS"], *ava["TRAIN_PREDICT_BOX_LISTS"], *ava["TEST_PREDICT_BOX_LISTS"]]
    named += [ava["LABEL_MAP_FILE"], ava["GROUNDTRUTH_FILE"], ava["EXCLUSION_FILE"]]
    assert {f"annotations/{name}" for name in named} <= slowfast.keys()
    assert (config["MODEL"]["NUM_CLASSES"], ava["TEST_LISTS"]) == (80, ["val.csv"])
    config = runpy.run_path(tmp_path / "mmaction2/config.py")
    parts = (
        config["train_dataloader"]["dataset"],
        config["val_dataloader"]["dataset"],
        config["val_evaluator"],
    )
    assert {path for part in parts for key, path in part.items() if key.endswith("_file")} <= mmaction2.keys()


def test_people_with_no_label_are_still_offered_as_boxes(labelled, cast, tmp_path):
    labelled.groups.update(required=False)
    place_people(bare_movie(labelled, 1, "idle"))
    label(cast.admin)

    slowfast = exported(tmp_path / "slowfast", "--format", "slowfast")
    proposals = pickle.loads(
        exported(tmp_path / "mm", "--format", "mmaction2")["annotations/train_proposals.pkl"]
    )

    assert lines(slowfast["annotations/train_boxes.csv"])[-1] == "idle,0902,0.100,0.100,0.400,0.900,,1.0"
    assert {key: boxes.shape for key, boxes in proposals.items()} == {
        "hall,0902": (2, 5),
        "hall,0904": (1, 5),
        "idle,0902": (1, 5),
    }
    assert proposals["idle,0902"].tolist() == [[*LEFT, 1.0]]


def test_ids_that_trainers_refuse_are_renumbered_and_written_down(labelled, tmp_path):
    labelled.labels.filter(truth=None).delete()
    Label.objects.filter(number=STAND).update(number=0)
    Label.objects.filter(number=TALK).update(number=500, name="=talk")

    files = exported(tmp_path, "--format", "mmaction2")

    assert [tuple(row.values()) for row in table(files["classes.csv"])] == [
        ("1", "0", "stand"),
        ("2", "11", "sit"),
        ("3", "500", "'=talk"),
    ]
    assert {row.split(",")[6] for row in lines(files["annotations/train.csv"])} == {"1", "3"}
    head = runpy.run_path(tmp_path / "config.py")["model"]["roi_head"]["bbox_head"]
    assert (head["num_classes"], head["topk"]) == (4, (3,))


def test_slowfast_takes_a_large_vocabulary_only_while_80_classes_are_in_use(labelled, tmp_path):
    add_labels(labelled, [NewLabel("juggle")])
    assert len(table(exported(tmp_path / "held", "--format", "slowfast")["classes.csv"])) == 80

    labelled.labels.update(added=labelled.created)
    assert len(table(exported(tmp_path / "few", "--format", "slowfast")["classes.csv"])) == 3

    box = labelled.movies.get(name="yard").boxes.first()
    for entry in labelled.labels.all():
        box.truth.get_or_create(label=entry, defaults={"source": "import"})

    refusal = tercet("export", tmp_path / "all", "--format", "slowfast", fails=True).stderr
    assert "at most 80 classes, and 81 have examples" in refusal
    assert len(table(exported(tmp_path / "all", "--format", "mmaction2")["classes.csv"])) == 81
