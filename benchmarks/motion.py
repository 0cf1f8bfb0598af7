"""Trains the paper's recipes, at reduced size, on generated clips whose classes differ only in motion."""

import json
import tempfile
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from tests.support.moving_actors import generated, learn_and_score
from training.actions.recipe import Recipe
from training.actions.recipes import BASELINE_2D, I3D

HELD_OUT = 100
ROWS: dict[str, tuple[Recipe, dict[str, Any]]] = {
    "2d, 1 rgb": (BASELINE_2D, {"streams": "rgb"}),
    "2d, 1 rgb + 5 flow": (BASELINE_2D, {}),
    "i3d, 8 rgb + 8 flow": (I3D, {"frames": 8}),
    "i3d, 8 rgb": (I3D, {"frames": 8, "streams": "rgb"}),
    "i3d, 8 flow, sigmoids": (I3D, {"frames": 8, "streams": "flow", "exclusive": False}),
    "i3d, 8 rgb + 8 flow, following": (I3D, {"frames": 8, "follow_tracklet": True}),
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
