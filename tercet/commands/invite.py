import click


@click.command()
def command() -> None:
    """Print a link that makes an admin account. It works once, for a week."""
    from tercet.startup import open_database

    open_database()

    from projects.audit import record_from_shell
    from projects.invitations import invite
    from tercet.serving import site_address

    click.echo(site_address("127.0.0.1", 8000) + invite())
    record_from_shell("Invited an admin")
