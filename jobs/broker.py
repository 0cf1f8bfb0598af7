"""Celery's transport where there is no Redis: a file for each queue that has a message waiting.

Celery's own lets a worker read a file that is still being written, and stops at what it finds there.
"""

import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json


class Channel(virtual.Channel):
    def _file(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], f"{queue}.json")

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        """Replaces any message that is waiting, since a woken worker empties the whole queue."""
        draft = self._file(queue).with_name(uuid.uuid4().hex)
        try:
            draft.write_text(json.dumps(message))
            draft.replace(self._file(queue))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        try:
            text = self._file(queue).read_text()
            self._file(queue).unlink()
            return json.loads(text)
        except (OSError, ValueError):  # there is none, another worker took it, or a power cut emptied it
            raise Empty from None


class Transport(virtual.Transport):
    Channel = Channel
    polling_interval = 0.1
    driver_type = driver_name = "files"
