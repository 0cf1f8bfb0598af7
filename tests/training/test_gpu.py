"""What only an NVIDIA GPU can show. Run them with `-m gpu`."""

from functools import partial

import numpy as np
import pytest
import safetensors.torch
import torch

from detection.hardware import CPU, Choice, best_device
from linking import personnet
from linking.linker import View
from tests.linking.stage import BLUE, GREEN, RED, cloth, draw
from tests.support.moving_actors import REDUCED, generated, learn_and_score, spec_for
from tests.support.reading import pacing, with_helpers
from tests.training.backbones import tiny_backbone
from training.actions.batches import loaded
from training.actions.recipes import BASELINE_2D, FROZEN, I3D
from training.actions.weights import build_model
from training.personnet.loop import KnownPair, learn, pair_accuracy

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(best_device().type != "cuda", reason="needs an NVIDIA GPU")]
GPU = best_device().type


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return pacing(tmp_path_factory.mktemp("pacing") / "movie.mp4", 6, 10, (160, 128))


def test_clips_reach_the_gpu_unchanged(movie):
    model = build_model(spec_for(I3D, **REDUCED))
    reader = model.reader(movie)
    batches = list(loaded(model, ([partial(reader, index, None)] for index in range(6))))

    for index, (inputs,) in enumerate(batches):
        assert {one.device.type for one in inputs.values()} == {GPU}
        assert all(torch.equal(inputs[name].cpu(), one) for name, one in reader(index, None).items())


@pytest.mark.parametrize("recipe", [BASELINE_2D, I3D], ids=lambda recipe: recipe.name)
def test_the_papers_recipes_learn_motion_on_the_gpu(tmp_path, recipe):
    movies = generated(tmp_path, seed=0, keyframes=100), generated(tmp_path, seed=1, keyframes=20)

    assert learn_and_score(recipe, *movies, frames=5, epochs=3)["map_true_boxes"] > 0.75
    assert not torch.backends.cudnn.benchmark


def test_the_default_recipes_features_are_the_cpus_but_for_rounding(movie, tmp_path):
    spec = spec_for(FROZEN, backbone=tiny_backbone(tmp_path, "video and text"))
    on_gpu = build_model(spec).reader(movie)(3, None)
    with with_helpers(0):
        on_cpu = build_model(spec).cpu().reader(movie)(3, None)

    for name in ("tracklets", "scenes"):
        assert torch.cosine_similarity(on_gpu[name], on_cpu[name], dim=-1).min() > 0.99


def known_pair():
    people = [(cloth(colour), 100 + 120 * place, 100) for place, colour in enumerate((RED, GREEN, BLUE))]
    before, after = (View(*draw(people, pan=pan)) for pan in (0, 20))
    return KnownPair.of(before, after, [], np.eye(3, dtype=bool))


def test_personnet_learns_on_the_gpu_and_its_weights_say_the_same_on_a_cpu(monkeypatch):
    pair, everyone = known_pair(), np.ones((3, 3), bool)
    network = learn(7 * [pair], steps=20, seed=0, report=lambda share: None)
    assert network.tied.weight.device.type == GPU and pair.before.device == CPU
    assert network.tied.weight.any() and pair_accuracy(network, [pair]) == 1
    on_gpu = network.log_odds(pair.before, pair.after, everyone)

    monkeypatch.setattr(personnet, "choice_for_actions", lambda: Choice(CPU))
    pair, network = known_pair(), personnet.load_personnet(safetensors.torch.save(network.state_dict()))
    assert network.log_odds(pair.before, pair.after, everyone) == pytest.approx(on_gpu, abs=0.2)
