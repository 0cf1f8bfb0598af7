"""The real settings, and one more middleware that reports in a header what each request cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse

from tercet.settings import *  # noqa: F403
from tercet.settings import MIDDLEWARE

MIDDLEWARE = ["benchmarks.load.metered.meter", *MIDDLEWARE]
HEADER = "Request-Cost"


@dataclass
class Cost:
    statements: int = 0
    transaction_s: float = 0
    began: float | None = None

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        # Only some drivers send BEGIN through here, and none sends COMMIT, so they are added by transaction.
        self.statements += not sql.startswith("BEGIN")
        if connection.in_atomic_block and self.began is None:
            self.statements += 2
            self.began = time.perf_counter()
            connection.on_commit(self.committed)
        return execute(sql, *arguments)

    def committed(self) -> None:
        assert self.began
        self.transaction_s += time.perf_counter() - self.began
        self.began = None


def meter(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def measure(request: HttpRequest) -> HttpResponse:
        cost, began = Cost(statements=int(connection.health_check_enabled)), time.thread_time()
        with connection.execute_wrapper(cost):
            response = get_response(request)
        response[HEADER] = f"{cost.statements} {time.thread_time() - began} {cost.transaction_s}"
        return response

    return measure
