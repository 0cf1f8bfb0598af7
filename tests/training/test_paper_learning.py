"""The smallest form of `benchmarks.motion`. With four classes, guessing on true boxes scores about 0.3."""

from tests.support.moving_actors import generated, learn_and_score
from training.actions.recipes import BASELINE_2D, I3D


def test_both_recipes_learn_motion_and_one_rgb_frame_cannot(tmp_path):
    movies = generated(tmp_path, seed=0, keyframes=100), generated(tmp_path, seed=1, keyframes=20)
    blind = learn_and_score(BASELINE_2D, *movies, input_width=64, streams="rgb", epochs=2)
    assert blind["map_true_boxes"] < 0.55
    # After one epoch, the 2D recipe is so near the bar that another CPU's rounding could put it under.
    for recipe, epochs in ((BASELINE_2D, 2), (I3D, 1)):
        scores = learn_and_score(recipe, *movies, input_width=64, frames=5, epochs=epochs)
        assert scores["map_true_boxes"] > 0.75
        assert scores["map_own_proposals"] > max(0.35, 1.5 * blind["map_own_proposals"])
