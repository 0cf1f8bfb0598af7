from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.utils.flop_counter import FlopCounterMode

from core.boxes import iou_matrix
from core.errors import BadInput
from tests.support.moving_actors import REDUCED, WAYS, generated, spec_for
from training.actions.detections import found_in
from training.actions.paper.clips import ClipReader
from training.actions.paper.i3d import I3d
from training.actions.recipes import BASELINE_2D, I3D
from training.actions.weights import build_model, load_model, to_bytes

NOBODY = 19


@pytest.fixture(scope="module")
def movie(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("motion"), seed=0, keyframes=20)


def small(recipe, **settings):
    torch.manual_seed(0)
    return build_model(spec_for(recipe, **REDUCED | settings)).cpu()


def test_a_full_size_clip_gives_the_papers_mixed_4e():
    with torch.device("meta"):
        assert I3d("rgb", 1).eval()(torch.empty(1, 3, 40, 320, 400)).shape == (1, 528, 10, 20, 25)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        (BASELINE_2D, {}),
        (I3D, {"frames": 5}),
        (I3D, {"frames": 20, "streams": "rgb"}),
        (I3D, {"frames": 50, "streams": "flow", "follow_tracklet": True}),
    ],
)
def test_a_step_on_nobody_reaches_every_weight_and_costs_what_was_estimated(movie, recipe, settings):
    model = small(recipe, **settings).train()
    with FlopCounterMode(display=False) as counter:
        model([model.reader(movie)(NOBODY, None)]).backward()
    learning = [weights for weights in model.parameters() if weights.requires_grad]
    assert all(weights.grad is not None and weights.grad.isfinite().all() for weights in learning)
    counted = counter.get_total_flops() / 2e9
    assert recipe.work(model.spec.settings).each_epoch == pytest.approx(counted, rel=0.03)


def test_saved_weights_find_the_same_people_suppressed_at_0_6(movie):
    model, short = small(I3D, frames=5), replace(movie, examples=movie.examples[:1])
    [(_, found)], [(_, again)] = found_in(model, short), found_in(load_model(to_bytes(model)).cpu(), short)
    assert np.array_equal(found.boxes, again.boxes) and np.array_equal(found.scores, again.scores)
    assert 0.5 < np.triu(iou_matrix(found.boxes, found.boxes), 1).max() <= 0.6001


@pytest.mark.parametrize("mirrored", [False, True])
def test_flow_and_tubes_go_the_way_that_the_actor_does(movie, mirrored):
    example = next(one for one in movie.examples if one.labels[0, list(WAYS).index("right")])
    later = replace(
        example, time_ms=example.time_ms + 400, boxes=example.boxes + np.float32([0.1, 0, 0.1, 0])
    )
    settings = spec_for(I3D, **REDUCED, frames=5, mirror=mirrored).settings
    read = ClipReader(replace(movie, examples=[example, later]), settings, ["flow"], follows=True)
    inputs, way = read(0, np.random.default_rng(2)), -1 if mirrored else 1
    left, top, right, bottom = (inputs["boxes"][0] * torch.tensor([80, 64, 80, 64])).int()
    across, down = inputs["flow"][:, 2, top:bottom, left:right].flatten(1).median(1).values - 127.5
    assert way * across > 20 > abs(down)
    assert torch.allclose(inputs["tubes"][:, 2], inputs["boxes"])
    assert (inputs["tubes"][0, 4, 0] - inputs["tubes"][0, 2, 0]).item() == pytest.approx(way * 0.02, abs=1e-5)


@pytest.fixture(scope="module")
def kinetics():
    """Random RGB weights under the names that `piergiaj/pytorch-i3d` gives, with no count of batches."""
    units = ["Conv3d_1a_7x7", "Conv3d_2b_1x1", "Conv3d_2c_3x3"] + [
        f"Mixed_{block}.{branch}"
        for block in ("3b", "3c", "4b", "4c", "4d", "4e")
        for branch in ("b0", "b1a", "b1b", "b2a", "b2b", "b3b")
    ]
    parts = ("conv3d.weight", "bn.weight", "bn.bias", "bn.running_mean", "bn.running_var")
    own = I3d("rgb", 1).state_dict()
    names = [f"{unit}.{part}" for unit in units for part in parts]
    return {name: torch.rand_like(own[name]) / 100 for name in names} | {
        "logits.conv3d.bias": torch.ones(400)
    }


def begun_from(path, stream="rgb"):
    model = small(
        I3D, frames=2, width=1, follow_tracklet=True, streams=stream, **{f"{stream}_weights": str(path)}
    )
    model.begin([])
    return model


@pytest.mark.parametrize("name", ["rgb_imagenet.pt", "rgb.safetensors"])
def test_kinetics_weights_are_the_start_and_keep_their_statistics(kinetics, movie, tmp_path, name):
    if name.endswith(".pt"):
        torch.save(kinetics, tmp_path / name, _use_new_zipfile_serialization=False)
    else:
        safetensors.torch.save_file(kinetics, tmp_path / name)
    model = begun_from(tmp_path / name).train()
    model([model.reader(movie)(0, None)])
    held = {key: one for key, one in model.i3d["rgb"].state_dict().items() if one.is_floating_point()}
    assert all(torch.equal(one, kinetics[key]) for key, one in held.items())


def test_wrong_weights_are_refused_and_never_run(kinetics, tmp_path):
    class Program:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save(kinetics, tmp_path / "rgb.pt")
    torch.save({"Conv3d_1a_7x7.conv3d.weight": Program()}, tmp_path / "program.pt")
    for name, cause in {"rgb.pt": "64×2×7×7×7", "program.pt": "plain tensors", "lost.pt": "no file"}.items():
        with pytest.raises(BadInput, match=cause):
            begun_from(tmp_path / name, "flow")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"input_height": 100}, "multiples of 16"),
        ({"rgb_weights": "rgb.pt", "width": 0.5}, "Set width to 1"),
        ({"flow_weights": "flow.pt", "streams": "rgb"}, "leaves flow out"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(settings, cause):
    with pytest.raises(BadInput, match=cause):
        spec_for(I3D, **settings)
