"""Secrets that are shown once and stored hashed: API tokens, and the token in an invitation."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from projects.models import ApiToken
from projects.sessions import caller

API_TOKEN_LIFE = timedelta(days=90)
HOLDS_TOKEN = """u.id = (
    SELECT user_id FROM projects_apitoken WHERE token_hash = %(hash)s AND expires > %(now)s)"""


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

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        self._request = request  # the framework makes one of these for each request
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := caller(self._request, HOLDS_TOKEN, hash=hashed(key)):
            return user, None
        raise AuthenticationFailed("This token is unknown or has expired.")
