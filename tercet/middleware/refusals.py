from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

Handler = Callable[[HttpRequest], HttpResponse]


def is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/media/")) and request.path != "/api/docs/"


def refuse(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    """As JSON to a program and as a page to a person. It reads neither the body nor the database."""
    if is_for_programs(request):
        return JsonResponse({"detail": detail}, status=status)
    return HttpResponse(
        render_to_string("refused.html", {"heading": heading, "detail": detail}), status=status
    )
