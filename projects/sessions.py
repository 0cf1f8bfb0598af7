"""What a browser is told when its page has gone out of date."""

from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

OUT_OF_DATE = (
    "This page is out of date, so reload it. "
    "If Tercet is behind a proxy, TERCET_URL must be the address in your browser."
)


class BrowserAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied as error:
            raise PermissionDenied(OUT_OF_DATE) from error
