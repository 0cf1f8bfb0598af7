from pathlib import Path

import click

from tercet.cli.commands.worker import pulse_option


@click.command()
@click.option("--once", is_flag=True, help="Do one round and exit, as for cron.")
@pulse_option
def command(once: bool, pulse: Path | None) -> None:
    """Queue dead workers' jobs again, and remove what has expired."""
    from tercet.processes.startup import open_service
    from tercet.processes.worker import until_stopped

    open_service()
    from tercet.processes.sweeper import keep_sweeping, sweep_once

    if not once:
        with until_stopped():
            keep_sweeping(pulse)
    elif not sweep_once():
        raise click.ClickException("Some of the housekeeping failed.")
