import click

from tercet.cli import options


@click.command()
@options.host
@options.port
@click.option("--processes", type=click.IntRange(1, 64), default=2, show_default=True)
@click.option(
    "--no-link", is_flag=True, help="Keep the first admin's link out of the log; see tercet invite."
)
def command(host: str, port: int, processes: int, no_link: bool) -> None:
    """Serve the site alone."""
    from django.db import connections

    from projects.addresses import note_address
    from tercet.processes.startup import open_service
    from tercet.processes.web import refuse_busy_port, serve, site_address, welcome

    refuse_busy_port(host, port)
    open_service()
    note_address(host, port)
    click.echo(f"Tercet is at {site_address(host, port)}/" if no_link else welcome(host, port))
    connections.close_all()  # the server forks
    serve(host, port, processes)
