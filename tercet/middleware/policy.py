"""Tells the browser to run and load nothing but the site's own files."""

from django.http import HttpRequest, HttpResponse

from tercet.middleware.refusals import Handler

POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        # Or a cache on the way might give one person's page to another.
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return add_policy
