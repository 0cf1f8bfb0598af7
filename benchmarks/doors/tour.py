"""Goes through every door of one throwaway site."""

from functools import partial
from pathlib import Path

import click

from benchmarks.doors.timings import Timings
from tests.support.harness import running, scratch_site


def tour(movies: int, seed: int, with_help: bool = False, with_models: bool = False) -> Timings:
    with scratch_site() as folder:
        return _tour(folder / "files", movies, seed, with_help, with_models)


def _tour(folder: Path, movies: int, seed: int, with_help: bool, with_models: bool) -> Timings:
    from benchmarks.doors import commands, reads, writes
    from benchmarks.doors.administering import administer
    from benchmarks.doors.floors import floors_of
    from benchmarks.doors.jobs import time_jobs
    from benchmarks.doors.lab import furnish
    from benchmarks.doors.models import time_models
    from benchmarks.doors.shell import Shell, metered_environment
    from benchmarks.doors.visitor import Visitor, Visits

    click.echo(f"{movies} movies: building", err=True)
    lab = furnish(folder, movies, seed)
    floors, timings, visits = floors_of(lab), Timings(size=lab.size), Visits()

    click.echo(f"{movies} movies: commands", err=True)
    shell = Shell(folder, timings)
    if with_help:
        commands.time_help(shell)
    commands.time_commands(shell, lab, floors)

    click.echo(f"{movies} movies: pages, routes and jobs", err=True)
    work = partial(time_jobs, timings, floors)
    with running(
        "serve", "--processes", "1", env=metered_environment(folder) | {"TERCET_LOG": "warning"}
    ) as site:
        admin = Visitor(site.url, lab.admin, reads.names_in(lab), timings, visits)
        reads.time_reads(admin, floors, work)
        writes.label(admin, lab)
        writes.release_and_score(admin, lab, work)
        writes.train(admin, lab)
        writes.bring_footage(admin, lab, work)
        writes.bring_labels(admin, lab, work)
        writes.change_the_rules(admin, lab, work)
        writes.manage_accounts(admin)
        administer(admin, lab)

    if with_models:
        click.echo("Models", err=True)
        time_models(shell, seed)
    timings.not_timed |= commands.commands_not_timed(timings.doors) | reads.routes_not_timed(visits)
    return timings
