"""The loop that all recipes share, with no database."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.errors import BadInput
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK
from tests.support.videos import make_video, read_number
from tests.training.colours import coloured_video, doing
from training.actions import epochs
from training.actions.detections import frame_map
from training.actions.epochs import Watcher, train_on
from training.actions.footage import FileSource, Footage
from training.actions.model import Outputs
from training.actions.people import example_of
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import RECIPES
from training.actions.weights import Checkpoint, build_model, load_model, pack, to_bytes, unpack
from training.runs.settings import completed

GROUPS = {SIT: "pose", STAND: "pose", WALK: "pose", TALK: "people"}
CLASSES = [ActionClass(number, str(number), group) for number, group in GROUPS.items()]


@pytest.fixture
def new_model(colour_recipe):
    def build(**settings):
        values = completed(colour_recipe.settings, settings)
        return build_model(Spec("colours", values, CLASSES, {"pose": True}, 1000, 3000, "person"))

    return build


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    examples = [
        replace(
            example_of(time_ms, [(*LEFT, 1), (*RIGHT, 1)], [0, 1]),
            labels=np.array([[label in doing(time_ms, person) for label in GROUPS] for person in (0, 1)]),
        )
        for time_ms in range(0, 6000, 1000)
    ]
    video = coloured_video(tmp_path_factory.mktemp("colours") / "movie.mp4")
    return Footage("movie", FileSource(video), 0, 6000, 1000, examples)


class Keeper(Watcher):
    def __init__(self):
        self.kept = []

    def keep(self, checkpoint):
        self.kept.append(checkpoint.to_bytes())


@pytest.mark.parametrize("refits", [False, True])
def test_resuming_from_any_checkpoint_gives_the_same_weights(new_model, movie, monkeypatch, refits):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setitem(RECIPES, "colours", replace(RECIPES["colours"], refits=refits))
    unbroken, keeper = new_model(epochs=2), Keeper()
    train_on(unbroken, [movie], [movie], seed=3, watcher=keeper)

    assert len(keeper.kept) > (5 if refits else 4)
    for kept in keeper.kept:
        resumed = new_model(epochs=2)
        train_on(resumed, [movie], [movie], seed=3, resumed=Checkpoint.from_bytes(kept))
        assert torch.equal(resumed.head.weight, unbroken.head.weight)


def test_tuning_counts_no_false_alarm_where_a_class_was_not_asked(new_model, movie):
    model = new_model()
    train_on(model, [movie], [], seed=0)
    silent = [replace(one, labels=one.labels & [True, True, True, False]) for one in movie.examples]
    unasked = [replace(one, not_asked=[3]) for one in silent]

    def score(examples):
        return frame_map(model, [movie, replace(movie, name="other", examples=examples)])

    assert score(silent) < score(unasked) == 1


def test_a_checkpoint_from_other_movies_is_not_resumed(new_model, movie, monkeypatch):
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    keeper, fresh, resumed = Keeper(), new_model(epochs=2), new_model(epochs=2)
    train_on(new_model(epochs=2), [movie], [movie], seed=0, watcher=keeper)

    train_on(fresh, [movie], [], seed=0)
    train_on(resumed, [movie], [], seed=0, resumed=Checkpoint.from_bytes(keeper.kept[2]))

    assert torch.equal(resumed.head.weight, fresh.head.weight)


def test_the_epoch_that_did_best_on_the_tuning_movies_is_kept(new_model, movie, monkeypatch):
    scores, seen = iter([0.5, 0.9, 0.6]), []

    def judged(model, *_, **__):
        seen.append(model.head.weight.clone())
        return next(scores)

    monkeypatch.setattr(epochs, "frame_map", judged)
    model = new_model(epochs=3)
    train_on(model, [movie], [movie], seed=0)

    assert [torch.equal(model.head.weight, weights) for weights in seen] == [False, True, False]


def test_two_processes_learn_what_one_does(new_model, movie):
    alone, shared = new_model(), new_model(processes=2)
    train_on(alone, [movie], [], seed=1)
    train_on(shared, [movie], [movie], seed=1)

    assert torch.allclose(alone.head.weight, shared.head.weight, atol=1e-4)
    assert frame_map(shared, [movie]) == 1


def test_saved_weights_load_with_nothing_else(new_model, movie):
    model = new_model()
    train_on(model, [movie], [], seed=0)

    loaded = load_model(to_bytes(model))

    assert loaded.spec == model.spec
    assert frame_map(loaded, [movie]) == 1


@pytest.mark.parametrize("file", [b"", pickle.dumps({"head": 1}), b"\x02" + bytes(7) + b"{}"])
def test_other_files_are_refused_as_weights(file):
    with pytest.raises(BadInput, match="not the weights of an action model"):
        load_model(file)


@pytest.mark.parametrize("edit", [{"interval_ms": "x"}, {"segment_ms": 0}, {"classes": []}, {"recipe": "os"}])
def test_weights_with_an_edited_header_are_refused(new_model, edit):
    tensors, facts = unpack(to_bytes(new_model()))

    with pytest.raises(BadInput, match="not the weights of an action model"):
        load_model(pack(tensors, facts | edit))


def test_a_group_that_allows_one_label_shares_its_probability(new_model):
    spec = new_model().spec
    logits = torch.tensor([[2.0, 1.0, 0.0, 0.0]])

    required = Outputs(spec).probabilities(logits)[0]
    optional = Outputs(replace(spec, exclusive={"pose": False})).probabilities(logits)[0]
    independent = Outputs(replace(spec, exclusive={})).probabilities(logits)[0]

    assert (required[:3].sum().item(), required[3].item()) == pytest.approx((1, 0.5))
    assert optional[:3].sum() + optional[2] == pytest.approx(1)  # "none" is as likely as a logit of zero
    assert torch.equal(independent, logits[0].sigmoid())


def test_a_clip_holds_the_frames_on_screen_at_its_times(tmp_path):
    footage = Footage("numbers", FileSource(make_video(tmp_path / "numbers.mp4", 3)), 0, 3000, 1000, [])

    frames = footage.frames_at([-500, 0, 99, 100, 1250, 2999, 4000], None)

    assert [read_number(frame) for frame in frames] == [0, 0, 0, 1, 12, 29, 29]
