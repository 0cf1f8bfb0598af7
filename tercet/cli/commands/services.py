"""The commands that run the site's processes."""

from pathlib import Path

import click

from tercet.cli import shared
from tercet.processes import startup, web

pulse_option = click.option(
    "--pulse",
    type=shared.NEW_FILE,
    help="A file to touch every few seconds while all is well, for a health check.",
)


@click.command()
@click.option("--queues", default="", help="Some of media,models,labels,training. All by default.")
@pulse_option
def worker(queues: str, pulse: Path | None) -> None:
    """Run a worker alone."""
    from tercet.processes.worker import work

    startup.open_service()
    from jobs.kinds import QUEUES

    chosen = list(dict.fromkeys(queues.replace(",", " ").split()))
    if unknown := [queue for queue in chosen if queue not in QUEUES]:
        raise click.BadParameter(f"{unknown[0]} is not one of {', '.join(QUEUES)}.", param_hint="--queues")
    work(chosen, pulse)


@click.command()
@click.option("--once", is_flag=True, help="Do one round and exit, as for cron.")
@pulse_option
def sweep(once: bool, pulse: Path | None) -> None:
    """Queue dead workers' jobs again, and remove what has expired."""
    from tercet.processes.worker import until_stopped

    startup.open_service()
    from tercet.processes.sweeper import keep_sweeping, sweep_once

    if not once:
        with until_stopped():
            keep_sweeping(pulse)
    elif not sweep_once():
        raise click.ClickException("Some of the housekeeping failed.")


@click.command()
@shared.host
@shared.port
@click.option("--processes", type=click.IntRange(1, 64), default=2, show_default=True)
@click.option(
    "--no-link", is_flag=True, help="Keep the first admin's link out of the log; see tercet invite."
)
def serve(host: str, port: int, processes: int, no_link: bool) -> None:
    """Serve the site alone."""
    from django.db import connections

    from projects.addresses import note_address

    web.refuse_busy_port(host, port)
    startup.open_service()
    note_address(host, port)
    click.echo(f"Tercet is at {web.site_address(host, port)}/" if no_link else web.welcome(host, port))
    connections.close_all()  # the server forks
    web.serve(host, port, processes)


@click.command()
@click.argument("videos", nargs=-1, type=click.Path(exists=True, path_type=Path))
@shared.host
@shared.port
def start(videos: tuple[Path, ...], host: str, port: int) -> None:
    """Serve the site and run a worker. VIDEOS go into the project "default"."""
    from tercet.processes.supervisor import site_and_worker

    web.refuse_busy_port(host, port)
    with site_and_worker(host, port, bool(videos)) as running:
        startup.open_database()

        from movies.folders import find_videos
        from movies.storage.files import check_storage
        from projects.addresses import note_address
        from projects.new_project import DEFAULT, project_named
        from tercet.cli.add_videos import add_videos

        check_storage()
        found = find_videos(videos)
        note_address(host, port)
        running.open_site()
        if found:
            project_named(DEFAULT, create_default=True)  # the first admin is asked how it will be labelled
        running.start_worker()
        click.echo(web.welcome(host, port))
        if found:
            add_videos(DEFAULT, found)
        running.keep_house()
