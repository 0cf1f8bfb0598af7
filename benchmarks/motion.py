"""Trains the paper's recipes, at reduced size, on generated clips whose classes differ only in motion."""

import json
import tempfile
from pathlib import Path
from time import process_time
from typing import Any

import click
from tqdm import tqdm

from benchmarks.moving_actors import REDUCED, generated, spec_for
from training.actions.detections import frame_map
from training.actions.epochs import train_on
from training.actions.footage import Footage
from training.actions.paper.recipes import BASELINE_2D, I3D
from training.actions.recipe import Recipe
from training.actions.weights import build_model

ONE_PASS = {"epochs": 1, "batch_size": 2, "learning_rate": 2e-3, "processes": 1}
HELD_OUT = 100
ROWS: dict[str, tuple[Recipe, dict[str, Any]]] = {
    "2d, 1 rgb": (BASELINE_2D, {"streams": "rgb"}),
    "2d, 1 rgb + 5 flow": (BASELINE_2D, {}),
    "i3d, 8 rgb + 8 flow": (I3D, {"frames": 8}),
    "i3d, 8 rgb": (I3D, {"frames": 8, "streams": "rgb"}),
    "i3d, 8 flow, sigmoids": (I3D, {"frames": 8, "streams": "flow", "exclusive": False}),
    "i3d, 8 rgb + 8 flow, following": (I3D, {"frames": 8, "follow_tracklet": True}),
}


def learn_and_score(
    recipe: Recipe, lessons: Footage, held_out: Footage, seed: int = 0, **settings: Any
) -> dict[str, float | None]:
    model, started = build_model(spec_for(recipe, **REDUCED | ONE_PASS | settings)), process_time()
    train_on(model, [lessons], [], seed)
    return {
        "training_cpu_seconds": process_time() - started,
        "map_own_proposals": frame_map(model, [held_out]) if model.finds_people else None,
        "map_true_boxes": frame_map(model, [held_out], given=True),
    }


@click.command(help=__doc__)
@click.option("--keyframes", type=click.IntRange(2), default=400, show_default=True, help="To learn from.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(keyframes: int, seed: int, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        lessons = generated(Path(folder), 2 * seed, keyframes)
        held_out = generated(Path(folder), 2 * seed + 1, HELD_OUT)
        results = {
            name: learn_and_score(recipe, lessons, held_out, seed, **settings)
            for name, (recipe, settings) in tqdm(ROWS.items(), disable=None)
        }
    print(json.dumps(results, indent=None if as_json else 2))


if __name__ == "__main__":
    main()
