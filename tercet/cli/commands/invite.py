import click


@click.command()
def command() -> None:
    """Print a link that makes an admin account. It works once, for a week."""
    from tercet.processes.startup import open_database

    open_database()

    from projects.addresses import noted_address
    from projects.audit import record_from_shell
    from projects.invitations import invite

    click.echo(noted_address() + invite())
    record_from_shell("Invited an admin")
