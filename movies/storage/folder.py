"""Media in a folder of this machine."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.utils._os import safe_makedirs

DRAFT = ".draft"


class Folder(FileSystemStorage):
    """A file appears whole or not at all, as in a bucket."""

    def __str__(self) -> str:
        return f"the folder {self.location}"

    def _save(self, name: str, content: File) -> str:
        with self._drafting(name) as draft, draft.open("wb") as file:
            file.writelines(content.chunks())
            if "/stills/" not in name:  # there are many, and the video can give them again
                file.flush()
                os.fsync(file.fileno())
        return name

    def put(self, name: str, path: Path, disposable: bool = False) -> None:
        """Stores a file of any size. One that is about to be deleted need not be copied."""
        with self._drafting(name) as draft:
            if disposable:
                with suppress(OSError):  # external drives and shares often have no hard links
                    os.link(path, draft)
            if not draft.exists():
                shutil.copyfile(path, draft)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())  # its owner may now delete the original

    @contextmanager
    def local_copy(self, name: str) -> Iterator[Path]:
        """The file on this machine, for reading until the block ends."""
        yield Path(self.path(name))

    def names(self, folder: str = "") -> Iterator[str]:
        """Every file under the folder, at any depth."""
        for parent, folders, files in os.walk(self.path(folder), onerror=_unless_gone, followlinks=True):
            folders.sort()
            within = Path(parent).relative_to(self.location)
            yield from ((within / file).as_posix() for file in sorted(files) if not file.endswith(DRAFT))

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(self.path(folder), onerror=lambda function, path, raised: _unless_gone(raised[1]))

    @contextmanager
    def _drafting(self, name: str) -> Iterator[Path]:
        path = Path(self.path(name))
        safe_makedirs(str(path.parent), 0o700, exist_ok=True)
        draft = path.with_name(uuid.uuid4().hex + DRAFT)
        try:
            yield draft
            draft.chmod(0o600)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _unless_gone(error: BaseException) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
