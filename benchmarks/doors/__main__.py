"""Times every command, page and API route on a usual project and on one ten times as large.

It prints them as a Markdown table, the furthest from its baseline first. See docs/benchmarks.md.
"""

import compileall
import json
import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.doors.report import ranked, table
from benchmarks.doors.tour import tour


@click.command(help=__doc__)
@click.option(
    "--movies",
    type=click.IntRange(2),
    default=4,
    show_default=True,
    help="Of 15 minutes each, in the usual project.",
)
@click.option(
    "--times", type=click.IntRange(1), default=10, show_default=True, help="How much larger the other is."
)
@click.option(
    "--seed", type=click.IntRange(0), help="Of the answers, labels and videos.  [default: a new one]"
)
@click.option(
    "--models", is_flag=True, help="Also track, train, predict and start, on a few seconds of video."
)
@click.option("--top", type=click.IntRange(1), help="Print only this many doors.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, times: int, seed: int | None, models: bool, top: int | None, as_json: bool) -> None:
    seed = random.randrange(1, 10**6) if seed is None else seed
    for package in Path(__file__).parents[2].glob("*/__init__.py"):  # as pip does when it installs
        compileall.compile_dir(package.parent, quiet=2)
    # Django starts once in a process, on one database.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        usual = apart.submit(tour, movies, seed, with_help=True, with_models=models).result()
        large = apart.submit(tour, movies * times, seed + 100).result()
    rows = ranked(usual, large)
    if as_json:
        sizes = {"usual": usual.size, "large": large.size}
        click.echo(json.dumps({"seed": seed, **sizes, "doors": rows[:top], "not_timed": usual.not_timed}))
        return
    counts = (f"{count:,} → {large.size[name]:,} {name}" for name, count in usual.size.items())
    click.echo(f"{len(rows)} doors, seed {seed}: {', '.join(counts)}.\n")
    click.echo("\n".join(table(rows[:top])))
    click.echo("\nNot timed:")
    for door, why in usual.not_timed.items():
        click.echo(f"- `{door}`: {why}")


if __name__ == "__main__":
    main()
