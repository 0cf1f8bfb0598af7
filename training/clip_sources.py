"""Where a ClipDataset's frames come from. Importing this starts no Django, as its workers must not."""

import hashlib
import io
import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from core.errors import BadInput
from formats.video_ids import VIDEO_SUFFIX, MovieIndex
from movies.decoding import Frame
from movies.video.checksums import is_whole
from training.actions.footage import FileSource, ProxyExcerpt, Uncached


@dataclass(frozen=True)
class StoredParts(Uncached):
    """A movie's proxy in the media storage, read with no database."""

    storage: bytes  # pickled, so that no process inherits another's connection to a bucket
    parts: Sequence[tuple[int, int, str]]  # each one's start, end and name, in order

    def frames(self, start_ms: int, end_ms: int, short_side: int | None) -> Iterator[Frame]:
        return self.excerpt(start_ms, end_ms).frames(start_ms, end_ms, short_side)

    def excerpt(self, start_ms: int, end_ms: int) -> ProxyExcerpt:
        within = [(start, name) for start, end, name in self.parts if start < end_ms and start_ms < end]
        return ProxyExcerpt([(start, self._read(name)) for start, name in within])

    def _read(self, name: str) -> io.BytesIO:
        with _own_storage(self.storage, os.getpid()).open(name) as file:
            content = file.read()
        if not is_whole(content):
            raise BadInput(f"The stored file {name} is damaged. Play that movie on the site, which mends it.")
        return io.BytesIO(content)


@lru_cache(1)
def _own_storage(pickled: bytes, process: int) -> Any:
    return pickle.loads(pickled)


def video_sources(folder: Path, movies: Sequence[dict[str, Any]], check: bool) -> dict[str, FileSource]:
    """By movie. A file is found by its name, and with `check` also by its contents, if it was renamed."""
    index = MovieIndex((movie["name"], movie["file_name"]) for movie in movies)
    names = {movie["file_name"] for movie in movies}
    files = [path.absolute() for path in sorted(folder.rglob("*")) if path.is_file()]
    named = {
        path: _movie_of(index, path) for path in files if VIDEO_SUFFIX.search(path.name) or path.name in names
    }
    wanted = {movie["sha256"]: movie["name"] for movie in movies}
    found: dict[str, FileSource] = {}
    for path in sorted(named, key=lambda path: named[path] is None):
        if check and len(found) == len(movies):
            break
        if name := wanted.get(_sha256(path)) if check else named[path]:
            if name in found and not check:
                raise BadInput(f"Both {found[name].path} and {path} could be {name}. Leave `check` on.")
            found[name] = FileSource(path)
    if missing := [movie for movie in movies if movie["name"] not in found]:
        raise BadInput(
            f"{folder} lacks {len(missing):,} of the videos, such as {missing[0]['file_name']}. "
            "It must be the very file that was labelled, since a converted copy can have other frames."
        )
    return found


def _movie_of(index: MovieIndex, path: Path) -> str | None:
    try:
        return index.find(path.name)
    except BadInput:  # two movies came from files of this name
        return None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
