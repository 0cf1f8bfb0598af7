"""What 3D RoI pooling keeps of an actor who walks sideways across an empty 320×400 picture."""

import numpy as np
import pytest
import torch

from training.actions.footage import Example, Footage
from training.actions.paper.detectors import pool_tubes
from training.actions.paper.sizes import ACTION_GRID

LENGTHS = (5, 10, 20, 40, 50)
# By pixels a frame: the signal over each length of clip, as a share of the keyframe's.
KEPT = {
    0: [1.00, 1.00, 1.00, 1.00, 1.00],
    1: [1.00, 0.98, 0.93, 0.82, 0.76],
    2: [0.98, 0.93, 0.82, 0.59, 0.48],
    4: [0.93, 0.82, 0.59, 0.30, 0.24],
}


def coverage(x):
    """How much of each 16-pixel cell is head or body."""
    picture = np.zeros((320, 400), np.float32)
    down, across = np.ogrid[-14:15, -14:15]
    picture[86:115, x - 14 : x + 15] = down**2 + across**2 <= 14**2
    picture[115:246, x - 22 : x + 23] = 1
    return torch.nn.functional.avg_pool2d(torch.from_numpy(picture)[None], 16)


def box_at(x):
    return np.array([[(x - 22) / 400, 86 / 320, (x + 23) / 400, 246 / 320]], np.float32)


def signal(places, tube):
    features = torch.stack([coverage(x) for x in places], 1)
    return pool_tubes(features, torch.from_numpy(tube)[None], ACTION_GRID).mean().item()


def frames(length):
    return np.arange(length) - length // 2


@pytest.mark.parametrize("speed", KEPT)
def test_the_keyframes_box_loses_a_moving_actor_as_clips_grow(speed):
    kept = [signal(200 + speed * frames(n), box_at(200)) / signal([200], box_at(200)) for n in LENGTHS]
    assert kept == pytest.approx(KEPT[speed], abs=0.005)


@pytest.mark.parametrize("speed", [1, 2, 4])
def test_following_the_tracklet_keeps_as_much_as_of_someone_standing_still(speed):
    keyframes = [Example(40 * n, box_at(200 + speed * n), np.array([7]), np.ones(1)) for n in (-25, 0, 25)]
    footage = Footage("walk", None, -1000, 1000, 1000, keyframes)
    # A still actor's signal depends on where in a cell they stand, and a walker stands everywhere.
    still = np.mean([signal([x], box_at(x)) for x in range(200, 216)])
    kept = [signal(200 + speed * frames(n), footage.follow(7, 40 * frames(n))) / still for n in LENGTHS]
    assert min(kept) > 0.97
    assert kept[-1] == pytest.approx(1, abs=0.03)


def test_bins_keep_their_places_and_an_empty_box_takes_one_cell():
    features = torch.arange(2 * 6 * 9.0).reshape(2, 1, 6, 9)
    tubes = torch.tensor([[[3 / 9, 0, 1, 3 / 6]], [[1, 1, 1, 1]]])
    part, corner = pool_tubes(features, tubes, 3)
    assert torch.allclose(part, torch.nn.functional.avg_pool2d(features[:, 0, :3, 3:], (1, 2)))
    assert torch.allclose(corner, features[:, 0, 5:, 8:].expand(2, 3, 3))
