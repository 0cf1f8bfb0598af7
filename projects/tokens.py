"""Secrets that are shown once and stored hashed: API tokens, and the token in an invitation."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from projects.models import ApiToken

API_TOKEN_LIFE = timedelta(days=90)


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_api_token(user: User, name: str) -> str:
    secret = new_secret()
    ApiToken.objects.create(
        token_hash=hashed(secret), user=user, name=name, expires=timezone.now() + API_TOKEN_LIFE
    )
    return secret


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        tokens = ApiToken.objects.filter(
            token_hash=hashed(key), expires__gt=timezone.now(), user__is_active=True
        )
        if token := tokens.select_related("user").first():
            return token.user, None
        raise AuthenticationFailed("This token is unknown or has expired.")
