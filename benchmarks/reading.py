"""What reading costs the action recipes, how it scales with cores, and how busy it keeps a GPU.

The footage is generated: 640×480, with two people and a keyframe every second. Costs are given as
shares of the plain way in which version 0.1.0 read it.
"""

import json
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import click
import cv2
import numpy as np
import torch
import transformers

from core.cores import usable_cores
from detection.hardware import best_choice
from movies.decoding import frames
from tests.support.moving_actors import spec_for
from tests.support.reading import clip_on_its_own, looks_as_read, looks_on_their_own, pacing, with_helpers
from tests.training.backbones import tiny_backbone
from training.actions.batches import loaded
from training.actions.crew import MOST_HELPERS
from training.actions.footage import FileSource, Footage
from training.actions.loop import Loop
from training.actions.model import ActionModel, Reader
from training.actions.recipes import BASELINE_2D, FROZEN, I3D
from training.actions.weights import Checkpoint, Progress, build_model

SIZE = 640, 480
KEYFRAMES = {10: 28, 25: 8}  # by frames a second
PLAIN_KEYFRAMES, KEYFRAMES_PER_HELPER, GPU_KEYFRAMES = 3, 10, 480
TURNS = 3
GOALS = {"frozen": 40, "i3d": 25, "2d": 65}


class Reopened(FileSource):
    """Looked over again for each clip, as in version 0.1.0."""

    def frames(self, start_ms, end_ms, short_side):
        return frames(self.path, start_ms, end_ms, short_side)


def timed(work: Callable[[], object], keyframes: int) -> tuple[float, float]:
    """This process's CPU milliseconds for each keyframe, and keyframes a second."""
    cpu, wall = process_time(), perf_counter()
    work()
    return round(1000 * (process_time() - cpu) / keyframes, 1), round(keyframes / (perf_counter() - wall), 1)


def first(footage: Footage, keyframes: int) -> Footage:
    """From the second keyframe on, as half of the first one's clip lies before the movie."""
    return replace(footage, examples=footage.examples[1 : keyframes + 1])


def read(model: ActionModel, footage: Footage, epochs: int = 0) -> None:
    """As training does, or with no epochs as prediction does."""
    reader, count, random = model.reader(footage), len(footage.examples), np.random.default_rng(0)
    order = np.concatenate([random.permutation(count) for _ in range(epochs)]) if epochs else range(count)
    reads = ([partial(reader, index, random if epochs else None)] for index in order)
    deque(loaded(model, reads, recurring=bool(epochs)), 0)


def cost(model: ActionModel, footage: Footage) -> dict[str, float]:
    """CPU milliseconds for each keyframe. With no helpers, this process's time is all of it."""
    count, epochs = len(footage.examples), model.spec.settings["epochs"]
    reader: Any = model.reader(replace(footage, source=Reopened(footage.source.path)))
    with with_helpers(0):
        return shares(
            plain=(lambda: [clip_on_its_own(reader, i) for i in range(PLAIN_KEYFRAMES)], PLAIN_KEYFRAMES),
            prediction=(partial(read, model, footage), count),
            first_epoch=(partial(read, model, footage, 1), count),
            all_epochs=(partial(read, model, footage, epochs), count * epochs),
        )


def cost_of_looks(footage: Footage) -> dict[str, float]:
    """The default recipe's, without its backbone. It reads a movie once, for any number of epochs."""
    count = len(footage.examples)
    return shares(
        plain=(partial(looks_on_their_own, footage), count), once=(partial(looks_as_read, footage), count)
    )


def shares(**works: tuple[Callable[[], object], int]) -> dict[str, float]:
    """Each work's cost, and its share of the plain one's. They take turns, as a machine's speed drifts."""
    turns = [[timed(*work)[0] for work in works.values()] for _ in range(TURNS)]
    costs = dict(zip(works, np.median(turns, 0).tolist(), strict=True))
    quick = [name for name in works if name != "plain"]
    return costs | {f"{name}_share": round(costs[name] / costs["plain"], 2) for name in quick}


def scaling(model: ActionModel, footage: Footage, counts: Sequence[int]) -> dict[int, dict[str, float]]:
    """By the number of helpers. More cores do not shrink what is left to the caller."""
    rows = {}
    for helpers in counts:
        some = first(footage, KEYFRAMES_PER_HELPER * helpers)
        with with_helpers(helpers):
            read(model, first(footage, 2 * helpers))  # starts them
            caller, pace = timed(partial(read, model, some), len(some.examples))
        rows[helpers] = {"keyframes_a_second": pace, "callers_cpu_ms": caller}
    return rows


def training_pace(model: ActionModel, reader: Reader, keyframes: int) -> float:
    def train(count: int) -> None:
        start = Checkpoint(Progress(), model.state_dict())
        deque(Loop(model, [(reader, index) for index in range(count)], 0, start).steps(), 0)

    train(keyframes // 10)  # starts the helpers, and lets cuDNN choose
    return timed(partial(train, keyframes), keyframes)[1]


def on_gpu(footage: Footage, backbone: str, **settings: Any) -> dict[str, dict[str, float]]:
    """Keyframes a second, with random weights. Training is timed on its first epoch, when nothing is kept."""
    count, frozen = len(footage.examples), build_model(spec_for(FROZEN, backbone=backbone))
    frozen.reader(first(footage, count // 10))
    rows = {"frozen": {"from_video": timed(partial(frozen.reader, footage), count)[1]}}
    for recipe in (I3D, BASELINE_2D):
        model = build_model(spec_for(recipe, epochs=1, **settings))
        reader = model.reader(footage)
        held = [reader(index, None) for index in range(8)]
        rows[recipe.name] = {
            "from_video": training_pace(model, reader, count),
            "from_memory": training_pace(model, lambda index, _, held=held: held[index % len(held)], count),
        }
    return {name: row | {"goal_from_video": GOALS[name]} for name, row in rows.items()}


def measure(folder: Path) -> dict[str, Any]:
    transformers.logging.disable_progress_bar()
    counts = sorted({1, min(usable_cores(), 2), min(usable_cores(), MOST_HELPERS)})
    seconds = KEYFRAMES | {10: max(KEYFRAMES[10], KEYFRAMES_PER_HELPER * counts[-1])}
    movies = {fps: pacing(folder / f"{fps}.mp4", seconds[fps] + 2, fps, SIZE) for fps in KEYFRAMES}
    models = {recipe.name: build_model(spec_for(recipe)) for recipe in (I3D, BASELINE_2D)}
    results: dict[str, Any] = {"cores": usable_cores(), "device": best_choice().name}
    if best_choice().device.type == "cuda":
        transformers.XCLIPModel(transformers.XCLIPConfig()).save_pretrained(folder / "xclip")
        results["gpu"] = on_gpu(pacing(folder / "long.mp4", GPU_KEYFRAMES, 10, SIZE), str(folder / "xclip"))
    cv2.setNumThreads(1)  # so that CPU time counts work, and no waiting threads
    torch.set_num_threads(1)
    results["cpu_ms"] = {
        f"{name} at {fps} fps": cost(model, first(movies[fps], count))
        for name, model in models.items()
        for fps, count in KEYFRAMES.items()
    }
    for fps, count in KEYFRAMES.items():
        results["cpu_ms"][f"frozen at {fps} fps"] = cost_of_looks(first(movies[fps], count))
    models["frozen"] = build_model(spec_for(FROZEN, backbone=tiny_backbone(folder / "tiny")))
    results["helpers"] = {name: scaling(model, movies[10], counts) for name, model in models.items()}
    return results


@click.command(help=__doc__)
@click.option("--json", "as_json", is_flag=True)
def main(as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder)), indent=None if as_json else 2))


if __name__ == "__main__":
    main()
