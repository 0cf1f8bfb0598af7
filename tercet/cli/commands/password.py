import click

from core.errors import BadInput


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Set a new password for the account NAME, end its lockout and revoke its API tokens."""
    from tercet.processes.startup import open_database

    open_database()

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
    click.echo(f"Changed the password of {user}{also}.", err=True)
