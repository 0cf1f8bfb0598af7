"""Answers a request for a byte range. Browsers seek only in video whose server does."""

import re
from collections.abc import Callable, Mapping

from django.http import HttpResponse

ACCEPTED = {"Accept-Ranges": "bytes"}


def range_response(
    header: str, size: int, read: Callable[[int, int], bytes], headers: Mapping[str, str]
) -> HttpResponse | None:
    """None unless `header` asks for one range. `read(start, end)` may stop short, and so does the answer."""
    asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", header)
    if not asked:
        return None
    start, end = int(asked[1]), min(int(asked[2] or size) + 1, size)
    if start >= end:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    content = read(start, end)
    given = f"bytes {start}-{start + len(content) - 1}/{size}"
    return HttpResponse(content, status=206, headers={**headers, "Content-Range": given})
