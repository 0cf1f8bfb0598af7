"""Reading footage on many cores, and once for clips that overlap, gives what reading it plainly does."""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from core import cores
from core.errors import BadInput
from tests.support.moving_actors import REDUCED, spec_for
from tests.support.reading import clip_on_its_own, looks_as_read, looks_on_their_own, pacing, with_helpers
from tests.support.scenes import cut_movie
from tests.support.videos import make_video, read_number
from tests.training.backbones import tiny_backbone
from tests.training.test_action_loop import Keeper
from training.actions import batches, crew, epochs, helper
from training.actions.batches import loaded
from training.actions.footage import FileSource
from training.actions.frozen import looks
from training.actions.helper import in_helper
from training.actions.paper import pixels
from training.actions.paper.detectors import stacked
from training.actions.recipes import BASELINE_2D, FROZEN, I3D
from training.actions.shelf import ENTRY_BYTES, Key, Shelf
from training.actions.stored import footage_of
from training.actions.weights import Checkpoint, build_model, load_model, pack, to_bytes, unpack

SECONDS, SIZE = 6, (160, 128)


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return pacing(tmp_path_factory.mktemp("pacing") / "movie.mp4", SECONDS, 10, SIZE)


def small(recipe=I3D, **settings):
    return build_model(spec_for(recipe, **REDUCED | settings)).cpu()


def clips(model, reader, order, training=False):
    reads = (
        [partial(reader, index, np.random.default_rng(seed) if training else None)]
        for seed, index in enumerate(order)
    )
    return (inputs for (inputs,) in loaded(model, reads, training))


def alike(some, others):
    return all(torch.equal(some[name], others[name]) for name in others)


@pytest.mark.parametrize(("helpers", "room"), [(0, 2**27), (2, 2**27), (2, 50_000)])
@pytest.mark.parametrize(("recipe", "settings"), [(I3D, {}), (I3D, {"frame_step_ms": 70}), (BASELINE_2D, {})])
def test_clips_are_the_same_in_any_order_on_any_cores_and_with_any_memory(
    movie, monkeypatch, helpers, room, recipe, settings
):
    monkeypatch.setattr(batches, "LEAST_ROOM", room)
    monkeypatch.setattr(batches, "CPU_SHARE", 0)
    model, order = small(recipe, mirror=True, **settings), [3, 0, 5, 4, 3, 3]
    reader = model.reader(movie)
    with with_helpers(helpers):
        predicting, training = (list(clips(model, reader, order, training)) for training in (False, True))

    mirrored = [np.random.default_rng(seed).random() < 0.5 for seed in range(len(order))]
    assert len(set(mirrored)) == 2
    for seed, (index, predicted, trained) in enumerate(zip(order, predicting, training, strict=True)):
        assert alike(predicted, reader(index))
        assert alike(trained, reader(index, np.random.default_rng(seed)))


@pytest.mark.parametrize("mirrored", [False, True])
def test_weights_of_the_first_version_get_the_flow_that_they_learned_from(tmp_path, mirrored):
    movie = pacing(tmp_path / "movie.mp4", 3, 10, (320, 256))
    model = small(input_width=192, input_height=160, frames=5, frame_step_ms=100, mirror=True)
    tensors, facts = unpack(to_bytes(model))
    assert facts["settings"].pop("flow_quality") == "quick"

    def distances(weights):
        reader = load_model(weights).reader(movie)
        read = reader(1, np.random.default_rng(2) if mirrored else None)
        plain = clip_on_its_own(reader, 1, mirrored)
        return {name: (read[name].float() - one).abs().mean() for name, one in plain.items()}

    old, new = distances(pack(tensors, facts)), distances(to_bytes(model))
    assert old["rgb"] < 4 and old["keyframe"] < 4 and old["flow"] < 1
    assert 2 * old["flow"] < new["flow"] < 10


def test_the_default_recipe_reads_in_one_pass_much_what_the_first_version_did(tmp_path):
    movie = pacing(tmp_path / "movie.mp4", 3, 10, (640, 480))
    (crops, histograms), (plain_crops, plain_histograms) = looks_as_read(movie), looks_on_their_own(movie)

    assert np.abs(np.array(crops, float) - plain_crops).mean((1, 2, 3)).max() < 5
    assert np.corrcoef(histograms.ravel(), plain_histograms.ravel())[0, 1] > 0.9


def test_a_file_that_is_replaced_is_looked_over_again(tmp_path):
    source = FileSource(tmp_path / "movie.mp4")
    for size in (64, 48), (160, 128):
        make_video(source.path, 1, 10, size)
        assert next(source.frames(0, 1, None)).size == size


def test_flow_is_computed_once_for_each_frame_however_many_clips_and_epochs_show_it(movie, monkeypatch):
    computed, flow = [], pixels._flow
    monkeypatch.setattr(pixels, "_flow", lambda *pair: computed.append(1) or flow(*pair))
    model = small()
    with with_helpers(0):
        list(clips(model, model.reader(movie), 2 * [4, 1, 5, 0, 3, 2], training=True))

    assert len(computed) == 58  # the last clip ends at 5.8 s


def test_helpers_read_a_stored_movie_across_its_parts_and_never_what_is_withheld(project, tmp_path):
    fps = Fraction(30_000, 1001)
    stored = cut_movie(project, make_video(tmp_path / "numbers.mp4", 11.4, fps, (160, 128)))
    examples = [
        replace(one, time_ms=one.time_ms + 6000) for one in pacing(tmp_path / "a.mp4", 6, 1, SIZE).examples
    ]
    stored.keyframes.filter(time_ms=8000).update(status="flagged")
    footage = footage_of(stored, examples)
    model = small(input_width=160, input_height=128, frames=30)
    reader = model.reader(footage)
    with with_helpers(2):
        read = list(clips(model, reader, range(6)))

    assert all(alike(read[index], reader(index)) for index in (2, 4, 5))
    shown = {read_number(picture) for one in read for picture in one["rgb"].movedim(0, -1).numpy()}
    assert {224, 254} <= shown and shown.isdisjoint(range(225, 254))
    for time_ms in (9999, 10_000, footage.end_ms):  # a helper may be asked to start anywhere
        (alone,) = footage.excerpt(time_ms, time_ms).frames_at([time_ms], None)
        assert np.array_equal(alone, list(footage.frames_at([9900, time_ms], None))[1])


def test_a_run_resumed_on_other_cores_reaches_the_same_weights(movie, monkeypatch):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    settings = {"frames": 8, "frame_step_ms": 200, "follow_tracklet": True, "mirror": True, "epochs": 2}
    unbroken, resumed, keeper = small(**settings), small(**settings), Keeper()
    with with_helpers(0):
        epochs.train_on(unbroken, [movie], [], seed=0, watcher=keeper)
    with with_helpers(2):
        epochs.train_on(resumed, [movie], [], seed=0, resumed=Checkpoint.from_bytes(keeper.kept[1]))

    assert alike(resumed.state_dict(), unbroken.state_dict())


def test_the_default_recipes_features_are_the_same_on_any_cores(movie, tmp_path, monkeypatch):
    monkeypatch.setattr(looks, "CHUNK_MS", 3000)
    monkeypatch.setattr(crew, "PIECE", 7)
    nobody = replace(movie.examples[0], boxes=np.zeros((0, 4), np.float32), people=np.arange(0), labels=None)
    movies = [
        replace(movie, withheld_ms=[(1500, 2500)], examples=movie.examples[:2] + movie.examples[3:]),
        replace(movie, examples=[nobody]),
        replace(movie, examples=movie.examples[4:]),
    ]
    model = build_model(spec_for(FROZEN, backbone=tiny_backbone(tmp_path))).cpu()
    with with_helpers(0):
        plain = [model.reader(one) for one in movies]
    with with_helpers(2):
        shared = list(model.readers(movies))

    for one, first, second in zip(movies, plain, shared, strict=True):
        assert all(alike(first(index, None), second(index, None)) for index in range(len(one.examples)))


def test_stopping_early_leaves_no_thread_no_helper_and_nothing_that_was_read(movie, monkeypatch):
    shelf = Shelf(2**27)
    monkeypatch.setattr(batches, "Shelf", lambda room: shelf)
    model, threads, order = small(frames=4), set(threading.enumerate()), iter(1000 * [0, 1, 2])
    with with_helpers(2):
        reading = clips(model, model.reader(movie), order, training=True)
        next(reading)
        assert any(shelf._kept.values())
        del reading

    assert set(threading.enumerate()) <= threads and not shelf._kept and not helper._idle
    assert len(list(order)) > 2990


def test_a_helper_passes_on_bad_input_and_one_that_dies_is_named_and_replaced(movie, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    model = small()
    with with_helpers(2), pytest.raises(BadInput, match="not a video"):
        list(clips(model, model.reader(replace(movie, source=FileSource(tmp_path / "notes.mp4"))), range(4)))
    with pytest.raises(OSError, match="reading video died"):
        in_helper(os._exit, 1)
    assert in_helper(range, 3) == [0, 1, 2]


def test_helpers_load_no_torch_and_end_with_a_job_that_is_killed(tmp_path):
    job = """
import sys
from training.actions.helper import in_helper
modules = [f"training.actions.{name}" for name in ("paper.pixels", "frozen.pixels")]
in_helper(eval, f"list(map(__import__, {modules})) and []")
print({"torch", "django", "cv2"}.intersection(in_helper(eval, "list(__import__('sys').modules)")), flush=True)
sys.stdin.read()
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", job], cwd=Path(__file__).parents[2], **pipes) as process:
        assert process.stdout.readline().strip() == b"{'cv2'}"
        process.kill()
        assert process.stderr.read() == b""  # which ends only once the helper has closed it too


def test_a_shelf_keeps_what_was_used_last_and_forgets_a_failure():
    shelf, made = Shelf(2 * (1000 + ENTRY_BYTES)), []

    def make(keys):
        made.extend(key.time_ms for key in keys)
        return {key: np.zeros(1000, np.uint8) for key in keys}

    with pytest.raises(ZeroDivisionError):
        shelf.fetch([Key("flow", None, 1)], lambda keys: 1 / 0)
    for time_ms in (1, 2, 1, 3, 1, 2):
        shelf.fetch([Key("flow", None, time_ms)], make)

    assert made == [1, 2, 3, 2]


@pytest.mark.parametrize(
    ("machine", "quota", "gigabytes", "gpus", "helpers"),
    [
        (2, "max 100000", 8, 0, 0),
        (2, "max 100000", 8, 1, 2),
        (16, "max 100000", 128, 1, 15),
        (16, "max 100000", 128, 4, 3),
        (16, "max 100000", 4, 0, 4),
        (64, "200000 100000", 128, 0, 0),
    ],
)
def test_helpers_fit_the_cores_and_memory_that_each_gpu_has(
    monkeypatch, tmp_path, machine, quota, gigabytes, gpus, helpers
):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(machine), raising=False)
    monkeypatch.setattr(crew, "usable_memory", lambda: gigabytes * 2**30)

    assert crew.helper_count(bool(gpus), gpus or 1) == helpers


def test_clips_laid_out_for_a_gpu_give_the_same_features(movie):
    model = small(frames=6).eval()
    batch = [model.reader(movie)(index, None) for index in (1, 2)]
    usual, for_gpu = (stacked(batch, "rgb", channels_last) for channels_last in (False, True))

    assert torch.equal(usual, for_gpu) and for_gpu.is_contiguous(memory_format=torch.channels_last_3d)
    assert torch.allclose(model.i3d["rgb"](usual), model.i3d["rgb"](for_gpu), atol=1e-5)
