"""Annotators go on saving while the real commands import, export and release."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.exchange import simulate
from benchmarks.load.crowd import Crowd
from benchmarks.load.work import replace_work
from projects.models import Project

TRACKLETS_PER_MOVIE = 3  # enough to outlast the chores, which take longer with more movies
REPORTED = ("cycles", "errors", "p95_ms", "slowest_ms")


def save_during_chores(project: Project, url: str, folder: Path, movies: int, team: int) -> dict[str, Any]:
    """Each import is as large as the project.

    The second replaces every person that the first brought, and adds one to the movie being labelled.
    """
    labels, moved = folder / "labels.csv", folder / "moved.csv"
    simulate(labels, movies)
    with labels.open() as source, moved.open("w") as target:
        target.writelines(line.replace(",0.", ",0.0", 1) for line in source)
        worked_on = project.movies.earliest("pk")
        target.write(f"{worked_on.name},{worked_on.keyframes.count()},0.1,0.1,0.4,0.9,12,9999\n")
    chores = {
        "export": ["export", folder / "export.csv"],
        "release": ["release", "freeze", f"load-{time.time_ns()}"],
        "import": ["import", labels, "--replace"],
        "import_into_existing_movies": ["import", moved, "--replace"],
    }
    replace_work(project, 100 + TRACKLETS_PER_MOVIE * movies, "runs")
    return {name: _during(arguments, Crowd(project, url, team, pace=1)) for name, arguments in chores.items()}


def _during(arguments: list[Any], crowd: Crowd) -> dict[str, Any]:
    command = [sys.executable, "-m", "tercet", *arguments, "--project", crowd.project.slug]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=sys.stderr) as chore:
        figures = crowd.work(over=lambda: chore.poll() is not None and bool(crowd.cycles or crowd.errors))
    if chore.returncode:
        raise click.ClickException(f"tercet {arguments[0]} failed.")
    return {"seconds": round(time.perf_counter() - began, 1)} | {name: figures[name] for name in REPORTED}
