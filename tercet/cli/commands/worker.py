from pathlib import Path

import click

pulse_option = click.option(
    "--pulse",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch every few seconds while all is well, for a health check.",
)


@click.command()
@click.option("--queues", default="", help="Some of media,models,labels,training. All by default.")
@pulse_option
def command(queues: str, pulse: Path | None) -> None:
    """Run a worker alone."""
    from tercet.processes.startup import open_service
    from tercet.processes.worker import work

    open_service()
    from jobs.kinds import QUEUES

    chosen = list(dict.fromkeys(queues.replace(",", " ").split()))
    if unknown := [queue for queue in chosen if queue not in QUEUES]:
        raise click.BadParameter(f"{unknown[0]} is not one of {', '.join(QUEUES)}.", param_hint="--queues")
    work(chosen, pulse)
