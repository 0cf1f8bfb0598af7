"""Scoring an upload and computing statistics, and how quickly their pages open, on a project of AVA's size.

python -m benchmarks.scores [--movies N] [--json]
"""

import json
import statistics
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.evaluate import measure
from benchmarks.exchange import simulate
from tests.support.harness import scratch_site

VALIDATION_SHARE = 64 / 437
CLASSES = 55
WORK = "from tercet.processes.startup import *; start_django(); from jobs.runner import *; run_all_here()"


def build(folder: Path, movies: int) -> None:
    from movies.models import Movie

    simulate(folder / "labels.csv", movies)
    measure(folder, "-m", "tercet", "import", "labels.csv", "--project", "lab")
    held_out = Movie.objects.order_by("name").values("pk")[: max(round(movies * VALIDATION_SHARE), 2)]
    Movie.objects.filter(pk__in=held_out).update(split="val")
    measure(folder, "-m", "tercet", "release", "freeze", "v1", "--project", "lab")


def detect(path: Path) -> int:
    """Scores many classes on a box near each true one, and the true classes higher."""
    import numpy as np
    import polars as pl

    from formats.annotations import BOX, KEYFRAME
    from formats.ava import write_detections
    from releases.dataset import open_dataset
    from releases.models import Release

    random, release = np.random.default_rng(0), Release.objects.get()
    with open_dataset(release.project, release) as dataset:
        truth = dataset.annotations("val").rows
    people = truth.group_by(*KEYFRAME, *BOX, maintain_order=True).agg(does="action_id")
    people = people.with_columns(pl.col(side) + random.normal(0, 0.02, people.height) for side in BOX)
    rows = people.join(pl.DataFrame({"action_id": range(1, CLASSES + 1)}), how="cross")
    margin = pl.col("does").list.contains(pl.col("action_id")) * 2 + random.normal(-3, 1, rows.height)
    rows = rows.with_columns(score=(1 / (1 + (-margin).exp())).round(6))
    with path.open("wb") as file:
        file.writelines(write_detections(rows.iter_slices()))
    return rows.height


def run(folder: Path) -> dict[str, Any]:
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client()
    client.force_login(User.objects.create(is_superuser=True), "django.contrib.auth.backends.ModelBackend")

    def page_cpu_s(path: str) -> float:
        began = time.process_time()
        if (status := client.get(f"/p/lab/{path}").status_code) != 200:
            raise click.ClickException(f"{path} answered {status}.")
        return round(time.process_time() - began, 3)

    figures: dict[str, Any] = {"detections": detect(folder / "detections.csv")}
    with (folder / "detections.csv").open("rb") as file:
        score = client.post("/api/projects/lab/scores", {"file": file, "release": "v1"}).json()["id"]
    figures["scoring"] = measure(folder, "-c", WORK)[1]
    for name, path in (("live", "statistics/"), ("release", "statistics/?release=v1")):
        page_cpu_s(path)
        figures[f"{name}_statistics"] = measure(folder, "-c", WORK)[1]
    figures["labels"] = client.get("/api/projects/lab/statistics").json()["figures"]["labels"]
    pages = [
        "scores/",
        f"scores/{score}/",
        f"scores/{score}/classes/1/",
        "statistics/",
        "statistics/?release=v1",
    ]
    return figures | {page: statistics.median(page_cpu_s(page) for _ in range(5)) for page in pages}


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(2), default=437, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, as_json: bool) -> None:
    with scratch_site() as folder:
        build(folder, movies)
        figures = run(folder)
    click.echo(
        json.dumps(figures) if as_json else "\n".join(f"{key}: {value}" for key, value in figures.items())
    )


if __name__ == "__main__":
    main()
