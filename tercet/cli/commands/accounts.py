"""The commands that let people in."""

import click

from core.errors import BadInput
from tercet.cli.shared import say
from tercet.processes import startup


@click.command()
def invite() -> None:
    """Print a link that makes an admin account. It works once, for a week."""
    startup.open_database()

    from projects.addresses import noted_address
    from projects.audit import record_from_shell
    from projects.invitations import invite

    link = noted_address() + invite()
    record_from_shell("Invited an admin")  # before anyone can have the link
    click.echo(link)


@click.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a new password for the account NAME, end its lockout and revoke its API tokens."""
    startup.open_database()

    from django.contrib.auth.models import User
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from projects.accounts import account_named, namesakes
    from projects.passwords import finish_reset

    user = account_named(name)
    if user is None:
        if several := namesakes(name):
            raise BadInput(f"“{name}” could be {' or '.join(map(str, several))}. Spell it as one of those.")
        admins = ", ".join(User.objects.filter(is_superuser=True).values_list("username", flat=True))
        raise BadInput(f"There is no account called “{name}”. Admins: {admins or 'none yet'}.")
    password = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    also = ", and revoked its API tokens" if finish_reset(user) else ""
    say(f"Changed the password of {user}{also}.")
