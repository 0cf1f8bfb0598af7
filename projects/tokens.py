"""Tokens for the API and for invitations, shown once and stored hashed, and the check of a CSRF token."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request

from projects.models import ApiToken

API_TOKEN_LIFE = timedelta(days=90)

# What a browser is told when its CSRF token is refused.
OUT_OF_DATE = (
    "This page is out of date, so reload it. "
    "If Tercet is behind a proxy, TERCET_URL must be the address in your browser."
)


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


class BrowserAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied as error:
            raise PermissionDenied(OUT_OF_DATE) from error
