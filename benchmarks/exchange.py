"""`tercet import` and `tercet export`, as whole commands, on simulated labels the size of AVA.

python -m benchmarks.exchange [--movies N] [--database-url URL] [--json]
"""

import csv
import filecmp
import json
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click

from benchmarks.evaluate import measure
from tests.support.harness import MAKE_TOKEN, running

CLIENT = Path(__file__).parents[1] / "client"
KEYFRAMES_PER_MOVIE = 897
SAVE_EVERY_S = 0.2


def simulate(path: Path, movies: int, seed: int = 0) -> None:
    """AVA's proportions: 1.7 people on a keyframe, each with a pose and 1.4 other labels."""
    import random

    generator = random.Random(seed)
    with path.open("w") as file:
        for movie in range(movies):
            for second in range(902, 902 + KEYFRAMES_PER_MOVIE):
                for place in range(generator.choices([1, 2, 3], [5, 3, 2])[0]):
                    left, top = place / 3 + generator.uniform(0, 0.1), generator.uniform(0, 0.4)
                    box = f"{left:.3f},{top:.3f},{left + 0.2:.3f},{top + 0.5:.3f}"
                    others = generator.sample(
                        range(15, 81), generator.choices([0, 1, 2, 3], [15, 40, 34, 11])[0]
                    )
                    for action in [generator.randint(1, 14), *sorted(others)]:
                        file.write(f"movie{movie:06},{second:04},{box},{action},{second // 8 * 3 + place}\n")


def bare_insert_cpu_s(labels: Path, database: Path) -> float:
    """The floor on this machine: the same rows into one SQLite table, with no checks and no index."""
    start = time.process_time()
    with closing(sqlite3.connect(database)) as connection, connection, labels.open() as file:
        connection.execute("CREATE TABLE labels (video, second, x1, y1, x2, y2, action, person)")
        connection.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?)", csv.reader(file))
    return round(time.process_time() - start, 2)


def plain_bouts(labels: Path) -> tuple[int, float]:
    """How many there are, and the CPU seconds that a plain loop over the CSV file takes to write them."""
    start = time.process_time()
    bouts, going = [], dict[tuple[str, str, str], list[Any]]()
    with labels.open() as file:
        for movie, second, *_, label, person in csv.reader(file):
            bout = going.get((movie, person, label))
            if bout is None or bout[-1] != int(second) - 0.5:
                bout = going[movie, person, label] = [movie, person, label, int(second) - 0.5, 0]
                bouts.append(bout)
            bout[-1] = int(second) + 0.5
    with tempfile.TemporaryFile("w") as file:
        csv.writer(file).writerows(bouts)
    return len(bouts), round(time.process_time() - start, 2)


def result_tables(folder: Path, slug: str) -> dict[str, Any]:
    costs = {
        name: measure(
            folder, "-m", "tercet", "export", f"{folder / name}.csv", "--format", name, "--project", slug
        )[1]
        for name in ("bouts", "budget", "table")
    }
    count, floor = plain_bouts(folder / f"{slug}.csv")
    with (folder / "bouts.csv").open() as file:
        same = sum(1 for _ in file) - 1 == count
    ratio = round(costs["bouts"]["cpu_s"] / floor, 1)
    return costs | {"same_number_of_bouts": same, "plain_bouts_cpu_s": floor, "bouts_cpu_over_plain": ratio}


def through_the_client(folder: Path, slug: str) -> dict[str, Any]:
    """Every label as a DataFrame, from a running site. The time includes starting Python."""
    pull = "from sys import argv; from tercet_client import Tercet\n"
    pull += "print(Tercet(*argv[1:3]).project(argv[3]).table().height)"
    token, _ = measure(folder, "-c", MAKE_TOKEN)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(CLIENT), os.environ.get("PYTHONPATH")]))
    with running("serve") as site:
        rows, cost = measure(folder, "-c", pull, site.url, token.strip(), slug)
    return {"client": {"rows": int(rows), "wall_s": cost["wall_s"]}}


@contextmanager
def waiting_writer(database: Path) -> Iterator[list[float]]:
    """Takes SQLite's write lock now and then, as an annotator's save does, and notes each wait."""
    waits, over = [0.0], threading.Event()

    def write() -> None:
        while database.exists() and not over.wait(SAVE_EVERY_S):
            with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as connection:
                start = time.perf_counter()
                connection.execute("BEGIN IMMEDIATE")
                waits.append(time.perf_counter() - start)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield waits
    finally:
        over.set()
        thread.join()


def exchange(folder: Path, slug: str, movies: int) -> dict[str, Any]:
    source, out = folder / f"{slug}.csv", folder / slug
    simulate(source, movies)
    with waiting_writer(folder / "data/tercet.sqlite3") as waits:
        output, imported = measure(folder, "-m", "tercet", "import", str(source), "--project", slug, "--json")
    _, exported = measure(folder, "-m", "tercet", "export", str(out), "--project", slug)
    labels = json.loads(output)["labels"]
    for cost in (imported, exported):
        cost["labels_per_s"] = round(labels / cost["wall_s"])
        cost["labels_per_cpu_s"] = round(labels / cost["cpu_s"])
    if waits[1:]:
        imported["longest_wait_for_a_save_s"] = round(max(waits), 2)
    same = filecmp.cmp(source, out / "train.csv", shallow=False)
    return {"labels": labels, "same_bytes": same, "import": imported, "export": exported}


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(10), default=437, show_default=True)
@click.option("--database-url", default="", help="An empty PostgreSQL database, in place of SQLite.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, database_url: str, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(TERCET_DATA=str(folder / "data"), DATABASE_URL=database_url, REDIS_URL="")
        measure(folder, "-m", "tercet", "status")  # makes the tables
        tenth = exchange(folder, "tenth", movies // 10)
        results = exchange(folder, "whole", movies) | result_tables(folder, "whole")
        results |= through_the_client(folder, "whole")
        floor = bare_insert_cpu_s(folder / "whole.csv", folder / "floor.sqlite3")
    results |= {
        "export_memory_over_a_tenth": round(results["export"]["peak_mb"] / tenth["export"]["peak_mb"], 2),
        "bare_insert_cpu_s": floor,
        "import_cpu_over_bare_insert": round(results["import"]["cpu_s"] / floor, 1),
    }
    click.echo(
        json.dumps(results) if as_json else "\n".join(f"{key}: {value}" for key, value in results.items())
    )


if __name__ == "__main__":
    main()
