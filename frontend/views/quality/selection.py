from django.core.exceptions import BadRequest
from django.http import HttpRequest

# Cards on a page.
PAGE = 24


def posted_ids(request: HttpRequest, name: str) -> list[int]:
    values = request.POST.getlist(name)
    if not all(value.isdecimal() and len(value) < 19 for value in values):
        raise BadRequest(f"“{name}” must be an id.")
    return [int(value) for value in values]
