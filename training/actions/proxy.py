"""A stored movie as a source of frames. It needs no database, so other threads and processes can read it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import Storage

from movies.clips import proxy_frames
from movies.decoding import Frame


@dataclass(frozen=True)
class ProxySource:
    storage: Storage
    parts: list[tuple[int, int, str]]  # start_ms, end_ms and name, in order
    cache_folder: str  # empty to keep nothing

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        for part_start_ms, part_end_ms, name in self.parts:
            if part_start_ms < end_ms and start_ms < part_end_ms:
                file: Any
                with self.storage.open(name) as file:
                    yield from proxy_frames([(part_start_ms, file)], start_ms, end_ms, short_side)

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        if not self.cache_folder:
            return make()
        name = f"{self.cache_folder}/{name}"
        if self.storage.exists(name):
            with self.storage.open(name) as file:
                return file.read()
        content = make()
        self.storage.save(name, ContentFile(content))
        return content
