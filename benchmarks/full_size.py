"""One training step of each of the paper's recipes at full size, on one generated keyframe."""

import json
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import process_time

import click
from torch.utils.flop_counter import FlopCounterMode

from tests.support.moving_actors import generated, spec_for
from training.actions.paper.detectors import BaselineDetector, I3dDetector
from training.actions.recipes import BASELINE_2D, I3D

MODELS = {"2d": (BASELINE_2D, BaselineDetector), "i3d": (I3D, I3dDetector)}


def one_step(name: str) -> dict[str, float]:
    recipe, build = MODELS[name]
    model = build(spec_for(recipe)).train()
    model.begin([])
    optimiser = model.optimiser()
    with tempfile.TemporaryDirectory() as folder:
        read = model.reader(generated(Path(folder), seed=0, keyframes=5))
        started = process_time()
        inputs = read(2, None)
    reading = process_time() - started
    with FlopCounterMode(display=False) as counter:
        loss = model([inputs])
        loss.backward()
    optimiser.step()
    return {
        "loss": loss.item(),
        "million_parameters": sum(weights.numel() for weights in model.parameters()) / 1e6,
        "reading_cpu_seconds": reading,
        "step_cpu_seconds": process_time() - started - reading,
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "billion_multiply_adds_counted": counter.get_total_flops() / 2e9,
        "billion_multiply_adds_estimated": recipe.work(model.spec.settings).each_epoch,
    }


@click.command(help=__doc__)
@click.option("--json", "as_json", is_flag=True)
def main(as_json: bool) -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # a process each, for its own peak memory
        results = dict(zip(MODELS, pool.map(one_step, MODELS), strict=True))
    print(json.dumps(results, indent=None if as_json else 2))


if __name__ == "__main__":
    main()
