"""The way back from a forgotten password, with no mail server."""

from axes.utils import reset
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode


def reset_link(user: User) -> str:
    """The link's path. It stops working once the password changes or its owner signs in."""
    who = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("reset", args=[who, default_token_generator.make_token(user)])


def end_lockout(user: User) -> None:
    reset(username=user.username)
