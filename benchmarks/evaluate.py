"""`tercet evaluate` against AVA's official evaluator, on simulated files the size of AVA's validation set.

python -m benchmarks.evaluate [--reference PATH/Evaluation/get_ava_performance.py] [--json]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

CLASSES = 60
KEYFRAMES_PER_MOVIE = 800
SMALL_KEYFRAMES = 150
# The official evaluator uses names that NumPy has since removed, and the implicit imports of Python 2.
RUN_REFERENCE = """
import os, runpy, sys, numpy
numpy.float, numpy.NAN = float, numpy.nan
del sys.argv[0]
folder = os.path.dirname(sys.argv[0])
sys.path[:0] = [folder, os.path.join(folder, "ava")]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def simulate(folder: Path, keyframes: int) -> None:
    """Long-tailed labels, and a score for every class on every detected box: 100 rows a keyframe."""
    import numpy as np
    import polars as pl

    from formats.annotations import BOX
    from formats.ava import write_ava, write_detections
    from formats.labelmap import Label, write_label_map

    random = np.random.default_rng(0)
    keyframe = np.repeat(np.arange(keyframes), np.resize([1, 2, 2], keyframes))
    corner = random.uniform(0, 0.5, (len(keyframe), 2))
    boxes = np.hstack([corner, corner + random.uniform(0.15, 0.5, corner.shape)])
    does = random.random((len(keyframe), CLASSES)) < 0.6 / np.arange(1, CLASSES + 1)
    does[~does.any(axis=1), 0] = True
    person, action = np.divmod(np.arange(does.size), CLASSES)
    movie, second = np.divmod(keyframe[person], KEYFRAMES_PER_MOVIE)
    rows = pl.DataFrame(
        {"movie": movie, "time_ms": (902 + second) * 1000, "action_id": action + 1}
    ).with_columns(video_id=pl.format("movie{}", pl.col("movie") + 100_000), person_id=person)
    truth = rows.hstack(pl.DataFrame(boxes[person], BOX)).filter(does.ravel())
    detected = (boxes + random.normal(0, 0.03, boxes.shape)).clip(0, 1)
    # Distinct scores, since the official evaluator's order of equal ones is arbitrary.
    places = np.argsort(np.argsort(random.normal(2 * does.ravel())))
    detections = rows.hstack(pl.DataFrame(detected[person], BOX)).with_columns(
        score=((places + 1) / (does.size + 1)).round(8)
    )
    labels = [Label(number, f"action {number}") for number in range(1, CLASSES + 1)]
    (folder / "labels.pbtxt").write_bytes(write_label_map(labels, "item"))
    for name, pieces in (
        ("truth.csv", write_ava(truth.iter_slices())),
        ("detections.csv", write_detections(detections.iter_slices())),
    ):
        with (folder / name).open("wb") as stream:
            stream.writelines(pieces)


def measure(folder: Path, *arguments: str) -> tuple[str, dict[str, float]]:
    """A Python process's output, and what it cost from start to exit."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise click.ClickException(messages.read()[-2000:])
        return output.read(), {
            "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
            "wall_s": round(time.perf_counter() - start, 2),
            "peak_mb": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
        }


def run_tercet(folder: Path, keyframes: int) -> dict[str, float]:
    # In a process of its own: a child's peak memory starts from that of its parent.
    code = f"from benchmarks.evaluate import *; simulate(Path({str(folder)!r}), {keyframes})"
    measure(Path(__file__).parents[1], "-c", code)
    arguments = ["evaluate", "truth.csv", "detections.csv", "--labels", "labels.pbtxt", "--json"]
    output, cost = measure(folder, "-m", "tercet", *arguments)
    return cost | {"map": json.loads(output)["map"]}


def run_reference(folder: Path, reference: Path) -> dict[str, float]:
    script = next(reference.rglob("get_ava_performance.py"), None) if reference.is_dir() else reference
    if script is None:
        raise click.ClickException(f"There is no get_ava_performance.py under {reference}.")
    arguments = ["-l", "labels.pbtxt", "-g", "truth.csv", "-d", "detections.csv"]
    output, cost = measure(folder, "-c", RUN_REFERENCE, str(script.resolve()), *arguments)
    return cost | {"map": float(re.findall(r"mAP@0\.5IOU': (?:np\.float64\()?([\d.e-]+)", output)[0])}


@click.command(help=__doc__)
@click.option(
    "--reference", type=click.Path(exists=True, path_type=Path), help="The script, or a folder above it."
)
@click.option("--keyframes", type=click.IntRange(1), default=50_000, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(reference: Path | None, keyframes: int, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results: dict[str, Any] = {"small_file": run_tercet(folder, SMALL_KEYFRAMES)}
        results["tercet"] = ours = run_tercet(folder, keyframes)
        with (folder / "detections.csv").open("rb") as stream:
            results |= {"keyframes": keyframes, "detections": sum(1 for _ in stream)}
        if reference:
            results["official"] = theirs = run_reference(folder, reference)
            results["cpu_speedup"] = round(theirs["cpu_s"] / ours["cpu_s"], 1)
            results["memory_ratio"] = round(ours["peak_mb"] / theirs["peak_mb"], 2)
            results["map_difference"] = abs(ours["map"] - theirs["map"])
    click.echo(
        json.dumps(results) if as_json else "\n".join(f"{key}: {value}" for key, value in results.items())
    )


if __name__ == "__main__":
    main()
