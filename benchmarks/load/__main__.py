"""Annotators fetch tasks and submit them over HTTP, in a simulated project of AVA's size.

The figures at the top are for the first kind of --tasks. See docs/figures.md.
"""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import click

from benchmarks.load.database import claim
from tests.support.harness import running, scratch_site

SLUG = "lab"
KINDS = ("runs", "single", "longest")


def open_project(movies: int) -> Any:
    from benchmarks.simulated_project import build
    from projects.models import Project

    if not Project.objects.exists():
        click.echo(f"Building {movies} movies.", err=True)
        build(SLUG, movies, leave_started=False)
    project = Project.objects.get(slug=SLUG)
    if (found := project.movies.count()) != movies:
        raise click.ClickException(f"That database has {found} movies. Say --movies {found}.")
    return project


def measure_cycles(project: Any, url: str, tasks: str, team: int, pace: float, cycles: int) -> dict[str, Any]:
    from benchmarks.load.crowd import Crowd
    from benchmarks.load.work import replace_work

    replace_work(project, cycles // 3 + team, tasks)
    begun = count()
    return Crowd(project, url, team, pace, as_workspace=pace > 0).work(over=lambda: next(begun) >= cycles)


def lines(figures: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, dict):
            yield from (indent + name, *lines(value, indent + "  "))
        else:
            yield f"{indent + name:56}{value:>12}"


@click.command(help=__doc__)
@click.option("--movies", type=click.IntRange(1), default=437, show_default=True)
@click.option(
    "--database",
    default="",
    help="The URL of an empty database, PostgreSQL or SQLite. It is left full, and can be given again.",
)
@click.option("--annotators", type=click.IntRange(3, 1000), default=8, show_default=True)
@click.option("--pace", type=click.FloatRange(0), default=0, help="Seconds that a task takes, on average.")
@click.option(
    "--footage",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="With --pace, a video to cut the stills and clips from, in place of a generated one.",
)
@click.option("--cycles", type=click.IntRange(1, 20_000), default=1500, show_default=True)
@click.option(
    "--tasks",
    type=click.Choice(KINDS),
    multiple=True,
    default=KINDS[:2],
    show_default=True,
    help="Runs of 1 to 30 keyframes, single keyframes, or always 30.",
)
@click.option("--processes", type=click.IntRange(1, 64), help="For tercet serve, in place of its default.")
@click.option("--pages", is_flag=True, help="Also time every page.")
@click.option("--chores", is_flag=True, help="Also save during an export, a release and two imports.")
@click.option("--json", "as_json", is_flag=True)
def main(
    movies: int,
    database: str,
    annotators: int,
    pace: float,
    footage: Path | None,
    cycles: int,
    tasks: tuple[str, ...],
    processes: int | None,
    pages: bool,
    chores: bool,
    as_json: bool,
) -> None:
    if database:
        claim(database)
    with scratch_site(database) as folder:
        from django.db import connection

        from benchmarks.load.chores import save_during_chores
        from benchmarks.load.footage import add_footage
        from benchmarks.load.pages import time_pages
        from quality.totals import project_counts

        project = open_project(movies)
        if pace:
            add_footage(project.movies.earliest("pk"), footage, folder)
        counts = project_counts(project)
        figures = {"database": connection.vendor, "annotators": annotators, "pace_s": pace, "tasks": tasks[0]}
        figures |= {name: counts[name] for name in ("movies", "keyframes", "labels")}
        serve = ["serve", *(["--processes", str(processes)] if processes else [])]
        with running(*serve, env={"DJANGO_SETTINGS_MODULE": "benchmarks.load.metered"}) as site:
            for kind in dict.fromkeys(tasks):
                measured = measure_cycles(project, site.url, kind, annotators, pace, cycles)
                figures |= measured if kind == tasks[0] else {f"{kind}_tasks": measured}
            if pages:
                figures |= time_pages(project, site.url)
            if chores:
                figures |= save_during_chores(project, site.url, folder, movies, annotators)
    click.echo(json.dumps(figures) if as_json else "\n".join(lines(figures)))


if __name__ == "__main__":
    main()
