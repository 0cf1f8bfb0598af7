from pathlib import Path

import click

from tercet.cli import options


@click.command()
@click.argument("videos", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.host
@options.port
def command(videos: tuple[Path, ...], host: str, port: int) -> None:
    """Serve the site and run a worker. VIDEOS go into the project "default"."""
    from tercet.processes.startup import open_database
    from tercet.processes.supervisor import site_and_worker
    from tercet.processes.web import refuse_busy_port, welcome

    refuse_busy_port(host, port)
    with site_and_worker(host, port) as running:
        open_database()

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
        click.echo(welcome(host, port))
        if found:
            add_videos(DEFAULT, found)
        running.keep_house()
