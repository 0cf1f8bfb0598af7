"""The real settings, with a running total of a process's statements and CPU time.

A site tells them at METER, so that a streamed reply counts in full. A command leaves its count in a file.
"""

import atexit
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.signals import connection_created
from django.http import HttpRequest, HttpResponse

from tercet.settings import *  # noqa: F403
from tercet.settings import MIDDLEWARE

MIDDLEWARE = ["benchmarks.doors.metered.meter", *MIDDLEWARE]
RATE_LIMIT = 10**6
METER = "/meter"
COUNT_FILE = "DOORS_COUNT_FILE"


class Counter:
    statements = 0

    def __call__(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        self.statements += 1
        return execute(*arguments)


counter = Counter()


def _count_on(connection: Any, **signal: Any) -> None:
    if counter not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, counter)


def meter(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def answer(request: HttpRequest) -> HttpResponse:
        if request.path == METER:
            return HttpResponse(f"{time.process_time()} {counter.statements}")
        return get_response(request)

    return answer


if count_file := os.environ.get(COUNT_FILE):
    connection_created.connect(_count_on)
    atexit.register(lambda: Path(count_file).write_text(str(counter.statements)))
