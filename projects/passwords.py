"""The way back from a forgotten password, with no mail server."""

from typing import Any

from axes.utils import reset
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator


class ResetTokens(PasswordResetTokenGenerator):
    """Each is signed for the admin who was shown it, and lasts only as long as their rights and password."""

    def __init__(self, shown_to: User | None = None) -> None:
        super().__init__()
        self.key_salt = f"{__name__} {shown_to.pk} {shown_to.password}" if shown_to else __name__

    def check_token(self, user: Any, token: str | None) -> bool:
        admins = User.objects.filter(is_superuser=True, is_active=True)
        signers = map(ResetTokens, [None, *admins])
        return user.is_active and any(
            PasswordResetTokenGenerator.check_token(signer, user, token) for signer in signers
        )


def finish_reset(user: User) -> int:
    """Ends a lockout, and revokes the API tokens, which whoever had the old password could have made.

    Returns how many there were.
    """
    reset(username=user.username)
    return user.api_tokens.all().delete()[0]
