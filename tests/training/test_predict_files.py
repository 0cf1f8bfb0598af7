"""`tercet predict` on plain files, and the three files that it writes."""

import json
import os
import pickle
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import torch

from core.errors import BadInput
from linking.matcher import Link
from movies.decoding import frames
from movies.overlay import lettering
from movies.overlay.painter import COLOURS
from tests.evaluation.plain_files import save, tercet, tercet_json
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, WALK
from tests.support.videos import make_video, read_number
from tests.training.colour_model import ColourModel
from tests.training.colours import coloured_video
from training.actions.footage import FileSource, Footage
from training.actions.model import Found
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import BASELINE_2D
from training.actions.weights import build_model, to_bytes
from training.prediction import predictor
from training.prediction.moments import Moment
from training.prediction.writer import write_prediction
from training.runs.settings import completed

CLASSES = [
    ActionClass(SIT, "sit", "pose"),
    ActionClass(STAND, "стоять", "pose"),
    ActionClass(WALK, "walk", "pose"),
]


class Stayers:
    """A proposer and a linker, for two people who stay where they are."""

    threshold = 0.9

    def propose(self, stills, threshold):
        return [np.array([[*LEFT, 0.99], [*RIGHT, 0.99], [0.45, 0.4, 0.55, 0.6, 0.2]]) for _ in stills]

    def link(self, before, after, between):
        return [Link(index, index, 1) for index in range(len(after.boxes))]


@pytest.fixture
def weights(tmp_path, colour_recipe, monkeypatch):
    """Of a model for which red is sitting, green standing and blue walking."""
    monkeypatch.setattr("tercet.cli.commands.videos.chosen_proposer", lambda subject: Stayers())
    monkeypatch.setattr("linking.linker.load_linker", Stayers)
    monkeypatch.setattr("projects.audit.record_from_shell", lambda *_: None)  # as if Django were not loaded
    monkeypatch.chdir(tmp_path)
    settings = completed(colour_recipe.settings, {})
    model = ColourModel(Spec("colours", settings, CLASSES, {"pose": True}, 1000, 3000, "person"))
    model.head.load_state_dict({"weight": 5 * torch.eye(3), "bias": torch.zeros(3)})
    (tmp_path / "model.safetensors").write_bytes(to_bytes(model))
    return tmp_path / "model.safetensors"


def tubes_in(path):
    tubes = map(json.loads, path.read_text("utf-8").splitlines())
    return sorted((tube["person_id"], tube["start"], tube["end"], tube["action"]) for tube in tubes)


def drawn(folder, video, moments, classes=CLASSES, **options):
    end_ms = list(frames(video))[-1].end_ms
    footage = Footage("clip", FileSource(video), 0, end_ms, 1000, [])
    summary = write_prediction(folder, footage, classes, moments, 0.5, **options)
    return summary, {frame.time_ms: frame.rgb() for frame in frames(folder / "video.mp4")}


def seen(time_ms, box, person=0, scores=(0.9, 0, 0)):
    return Moment(time_ms, [person], np.array([box]), np.array([scores]))


def black_video(path, seconds):
    return make_video(path, seconds, 4, (320, 240), draw=lambda _: np.zeros((240, 320, 3), np.uint8))


def test_a_weights_file_gives_detections_that_evaluate_reads_with_no_database(weights, tmp_path):
    video = coloured_video(tmp_path / "my, clip.mp4", 3)
    actions = [SIT, STAND, WALK, SIT]
    truth = [
        ('"my, clip"', t, *box, actions[t + p], p) for t in range(3) for p, box in enumerate((LEFT, RIGHT))
    ]

    result = tercet("predict", video, "--weights", weights)

    detections, tubes, drawn_video = (tmp_path / line for line in result.stdout.splitlines())
    assert tercet_json("evaluate", save(tmp_path / "truth.csv", truth), detections)["map"] == 1
    assert tubes_in(tubes)[:3] == [(0, 0, 0, "sit"), (0, 1, 1, "стоять"), (0, 2, 2, "walk")]
    assert {tube[0] for tube in tubes_in(tubes)} == {0, 1}  # the doubtful third box is only a detection
    with av.open(drawn_video) as container:
        assert (container.streams.video[0].cctx.codec.name, container.duration) == ("h264", 3_000_000)
    assert len(list((tmp_path / "predictions").iterdir())) == 3


@pytest.mark.parametrize("finds_people", [False, True])
def test_tubes_run_on_across_the_stretches_of_a_long_video(weights, tmp_path, monkeypatch, finds_people):
    asked, reader = [], ColourModel.reader
    monkeypatch.setattr(predictor, "STRETCH", 4)
    monkeypatch.setattr(ColourModel, "reader", lambda m, f: asked.append(len(f.examples)) or reader(m, f))
    monkeypatch.setattr(ColourModel, "finds_people", finds_people)
    found = Found(np.array([LEFT, (0, 0, 0.1, 0.1), RIGHT]), np.array([[0.9, 0, 0], [0.1] * 3, [0.9, 0, 0]]))
    monkeypatch.setattr(ColourModel, "detect", lambda model, batch: [found] * len(batch))
    red = np.full((64, 96, 3), (220, 30, 30), np.uint8)
    video = make_video(tmp_path / "long.mp4", 21, 2, (96, 64), draw=lambda _: red)

    tercet("predict", video, "--weights", weights, "--out", "here", "--no-video")

    assert tubes_in(tmp_path / "here/long-tubes.jsonl") == [(0, 0, 20, "sit"), (1, 0, 20, "sit")]
    assert len((tmp_path / "here/long-detections.csv").read_text().splitlines()) == 21 * 3 * 3
    assert max(asked) <= 10 and not (tmp_path / "here/long-video.mp4").exists()


def test_the_subject_is_the_models_own_unless_another_is_named(weights, tmp_path, monkeypatch):
    video, sought = coloured_video(tmp_path / "a.mp4", 1), []
    monkeypatch.setenv("TERCET_PROPOSER", "detr")
    monkeypatch.setattr(
        "tercet.cli.commands.videos.chosen_proposer", lambda subject: sought.append(subject) or Stayers()
    )

    _, hens, pigs = (
        tercet("predict", video, "--weights", weights, "--no-video", *more)
        for more in ([], ["--subject", "hens"], ["--subject", "pig"])
    )

    assert sought == ["person", "hens"] and "boxes any bird" in hens.stderr
    assert pigs.exit_code == 1 and "pig" in pigs.stderr


def test_a_pickle_is_refused_unopened(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "model.pt").write_bytes(pickle.dumps(Trap()))

    result = tercet("predict", coloured_video(tmp_path / "a.mp4", 1), "--weights", tmp_path / "model.pt")

    assert result.exit_code == 1 and "not an action model" in result.stderr
    assert not (tmp_path / "sprung").exists()


def test_a_failure_leaves_earlier_files_as_they_were(weights, tmp_path, monkeypatch):
    video = coloured_video(tmp_path / "a.mp4", 2)
    tercet("predict", video, "--weights", weights)
    before = {path: path.read_bytes() for path in (tmp_path / "predictions").iterdir()}

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("training.prediction.writer.encode", full_disk)

    assert "No space" in tercet("predict", video, "--weights", weights).stderr
    assert {path: path.read_bytes() for path in (tmp_path / "predictions").iterdir()} == before


def test_a_box_glides_along_a_link_and_never_between_two_people(tmp_path):
    here, there = (0.1, 0.3, 0.3, 0.9), (0.5, 0.3, 0.7, 0.9)
    moments = [seen(0, here), seen(1000, there), seen(2000, here, person=len(COLOURS))]

    _, pictures = drawn(tmp_path, black_video(tmp_path / "in.mp4", 3), moments)

    edges = {time: np.flatnonzero(picture[160, :, 1] > 100) for time, picture in pictures.items()}
    lefts = {time: round(found[0] / 320, 1) if len(found) else None for time, found in edges.items()}
    assert list(lefts.values()) == [0.1, 0.2, 0.3, 0.4, 0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1, None]


def test_each_frame_keeps_its_time_at_an_uneven_rate_and_an_odd_size(tmp_path):
    times = [0, 40, 50, 900, 933, 2500]
    video = make_video(tmp_path / "in.mkv", 3, Fraction(25), (161, 97), times_ms=times, pix_fmt="yuv444p")

    _, pictures = drawn(tmp_path, video, [])

    assert {time: read_number(picture) for time, picture in pictures.items()} == dict(
        zip(times, range(6), strict=True)
    )


def test_names_in_other_scripts_are_drawn_as_themselves_or_else_by_id(tmp_path, monkeypatch):
    monkeypatch.setattr(lettering, "_installed_fonts", list)
    video, pictures = black_video(tmp_path / "in.mp4", 0.25), {}

    for name in ("éł", "ąő", "да", "ой", "γη", "רץ", "走路", "label 1"):
        moment = seen(0, LEFT, scores=[0.9])
        summary, pictures[name] = drawn(tmp_path, video, [moment], [ActionClass(1, name, "pose")])
        assert bool(summary.notes) == (name == "走路")

    assert len({picture[0].tobytes() for picture in pictures.values()}) == len(pictures) - 1
    assert np.array_equal(pictures["走路"][0], pictures["label 1"][0])


def test_a_folder_is_one_command_and_a_video_that_fails_late_costs_no_other(weights, tmp_path, monkeypatch):
    for name in ("bad.mp4", "monday/cam.mp4", "tuesday/cam.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        coloured_video(tmp_path / name, 1)

    def damaged(folder, footage, *rest, **options):
        if footage.name == "bad":
            raise BadInput("The file is damaged.")
        return write_prediction(folder, footage, *rest, **options)

    monkeypatch.setattr("training.prediction.video_files.write_prediction", damaged)

    first, again = (tercet("predict", ".", "--weights", weights) for _ in range(2))

    assert first.exit_code == 1 and "bad.mp4: The file is damaged." in first.stderr
    assert first.stdout.splitlines()[::3] == [
        f"predictions/{day}/cam-detections.csv" for day in ("monday", "tuesday")
    ]
    assert again.stdout == first.stdout  # it does not take its own videos for footage
    assert "under one name" in tercet("predict", "monday", "tuesday", "--weights", weights).stderr


def test_a_real_process_predicts_from_a_weights_file_with_no_database(tmp_path, own_site):
    small = {"input_height": 64, "input_width": 80, "trunk": "resnet18", "width": 0.125, "streams": "rgb"}
    spec = Spec("2d", completed(BASELINE_2D.settings, small), CLASSES, {"pose": True}, 1000, 3000, "person")
    (tmp_path / "model.safetensors").write_bytes(to_bytes(build_model(spec)))
    video = make_video(tmp_path / "hall.mp4", 2)
    command = [sys.executable, "-m", "tercet", "predict", video, "--weights", "model.safetensors"]

    done = subprocess.run(command, cwd=tmp_path, env=os.environ | own_site, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert len(list((tmp_path / "predictions").glob("hall-*"))) == 3
    assert not (tmp_path / "data").exists()
