"""Times every command, page and API route on a usual project and on one ten times as large."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import click

from benchmarks.doors.tour import tour


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(2), default=4, show_default=True, help="In the usual project.")
@click.option("--top", type=click.IntRange(1), help="Print only the slowest.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, top: int | None, as_json: bool) -> None:
    os.environ.setdefault("TERCET_PROPOSER", "detr")
    spawn = get_context("spawn")  # Django starts once in a process, on one database
    with ProcessPoolExecutor(1, spawn) as first, ProcessPoolExecutor(1, spawn) as second:
        tours = first.submit(tour, movies), second.submit(tour, 10 * movies)
        (usual, missed), (large, missed_large) = (each.result() for each in tours)
    doors = sorted(usual.keys() & large.keys(), key=lambda door: -large[door]["cpu_s"])[:top]
    if as_json:
        click.echo(json.dumps({door: {"usual": usual[door], "large": large[door]} for door in doors}))
    else:
        click.echo("| Door | CPU, s | Statements |\n|---|---|---|")
        for door in doors:
            (cpu_s, count), (large_cpu_s, large_count) = usual[door].values(), large[door].values()
            statements = f"{count:,} → {large_count:,}" if count else ""
            click.echo(f"| `{door}` | {cpu_s:.2f} → {large_cpu_s:.2f} | {statements} |")
    if missed or missed_large:
        raise click.ClickException("\n".join(["These were not timed:", *sorted({*missed, *missed_large})]))


if __name__ == "__main__":
    main()
