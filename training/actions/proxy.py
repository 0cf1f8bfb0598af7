"""A stored movie as a source of frames. It needs the database only to mend, so other threads can read it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.core.files.base import ContentFile
from django.core.files.storage import Storage

from movies.decoding import Frame
from movies.files import read_frames
from movies.models import Part


@dataclass(frozen=True)
class ProxySource:
    storage: Storage
    parts: list[Part]  # in order
    cache_folder: str  # empty to keep nothing

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        return read_frames(self.parts, start_ms, end_ms, short_side)

    def cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        if not self.cache_folder:
            return make()
        name = f"{self.cache_folder}/{name}"
        if self.storage.exists(name):
            with self.storage.open(name) as file:
                if content := file.read():  # an empty one is damaged
                    return content
        content = make()
        self.storage.save(name, ContentFile(content))
        return content
