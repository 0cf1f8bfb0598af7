"""How an entry of the log is written."""

import logging
import re
import time

from django.db import InterfaceError, OperationalError
from django.utils.functional import SimpleLazyObject, empty

from jobs.disk import FULL_DISK, is_full_disk

SECRETS = re.compile(r"(?<=/join/)[\w-]{16,}|(?<=Bearer )\S+|(?<=://)[^/\s@:]*:\S*(?=@)")


class Formatter(logging.Formatter):
    """Only an entry's first line starts at the margin, so that nobody's text can pass for another entry."""

    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        text = f"{when} {record.levelname} [{record.process}] {record.getMessage()}{_asked_by(record)}"
        if record.exc_info and is_full_disk(record.exc_info[1]):
            text += f"\n{FULL_DISK}"
        elif record.exc_info and isinstance(error := record.exc_info[1], OperationalError | InterfaceError):
            text += f"\n{error}"  # an outage would bring a traceback for every request
        elif record.exc_info:
            text += f"\n{self.formatException(record.exc_info)}"
        return "\n    ".join(SECRETS.sub("***", text).splitlines())


def _asked_by(record: logging.LogRecord) -> str:
    if not hasattr(request := getattr(record, "request", None), "method"):
        return ""
    user = getattr(request, "user", None)
    if type(user) is SimpleLazyObject and user._wrapped is empty:
        user = None  # finding out would ask the database, which may be what failed
    return f" ({request.method} by {user or 'someone unknown'})"  # type: ignore[union-attr]
