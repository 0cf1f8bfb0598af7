from django.conf import settings
from django.http import HttpRequest


def shareable(request: HttpRequest, path: str) -> str:
    """A link to send to someone else: under TERCET_URL, or else the address that this request came to."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
