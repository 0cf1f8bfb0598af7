import click

from formats.errors import BadInput


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Set a new password for the account NAME, and end its lockout."""
    from tercet.startup import open_database

    open_database()

    from django.contrib.auth.models import User
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from projects.passwords import end_lockout

    user = User.objects.filter(username=name).first()
    if user is None:
        admins = ", ".join(User.objects.filter(is_superuser=True).values_list("username", flat=True))
        raise BadInput(f"There is no account called “{name}”. Admins: {admins or 'none yet'}.")
    password = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    end_lockout(user)
    click.echo(f"Changed the password of {name}.", err=True)
