import click

from tercet import options


@click.command()
@options.host
@options.port
@click.option("--processes", type=click.IntRange(1, 64), default=2, show_default=True)
def command(host: str, port: int, processes: int) -> None:
    """Serve the site alone."""
    from django.db import connections

    from tercet.serving import refuse_busy_port, serve, welcome
    from tercet.startup import open_database

    refuse_busy_port(host, port)
    open_database()
    click.echo(welcome(host, port))
    connections.close_all()  # the server forks
    serve(host, port, processes)
