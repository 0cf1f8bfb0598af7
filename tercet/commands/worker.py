import click


@click.command()
@click.option("--queues", default="", help="Some of media,models,labels,training. All by default.")
def command(queues: str) -> None:
    """Run a worker alone."""
    from tercet.startup import open_database
    from tercet.working import work

    open_database()
    from jobs.kinds import QUEUES

    chosen = list(dict.fromkeys(queues.replace(",", " ").split()))
    if unknown := [queue for queue in chosen if queue not in QUEUES]:
        raise click.BadParameter(f"{unknown[0]} is not one of {', '.join(QUEUES)}.", param_hint="--queues")
    work(chosen)
