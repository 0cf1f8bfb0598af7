"""Times every command, page, route and client call on a usual project and on one ten times as large."""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import click

from benchmarks.doors.tour import DOORS, tour


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(2), default=4, show_default=True, help="In the usual project.")
@click.option("--seed", default=0, show_default=True, help="Of the simulated answers.")
@click.option("--only", multiple=True, default=[""], help="The doors with this in their name. Repeat it.")
@click.option("--list", "listed", is_flag=True, help="Print the doors' names, and time nothing.")
@click.option("--json", "as_json", is_flag=True)
def main(movies: int, seed: int, only: tuple[str, ...], listed: bool, as_json: bool) -> None:
    doors = [door for door in DOORS if any(words in door for words in only)]
    if not doors:
        raise click.ClickException("No door has that in its name. --list prints them.")
    if listed:
        click.echo("\n".join(doors))
        return
    # Django starts once in a process, on one database.
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        (usual, failed), (large, failed_large) = pool.map(partial(tour, doors, seed), (movies, 10 * movies))
    timed = sorted(usual.keys() & large.keys(), key=lambda door: -large[door]["cpu_s"])
    if as_json:
        click.echo(json.dumps({door: {"usual": usual[door], "large": large[door]} for door in timed}))
    else:
        click.echo("| Door | CPU, s | Statements |\n|---|---|---|")
        for door in timed:
            (cpu_s, count), (large_cpu_s, large_count) = usual[door].values(), large[door].values()
            click.echo(f"| `{door}` | {cpu_s:.2f} → {large_cpu_s:.2f} | {count:,} → {large_count:,} |")
    if failed or failed_large:
        raise click.ClickException("\n".join(["These were not timed:", *sorted({*failed, *failed_large})]))


if __name__ == "__main__":
    main()
