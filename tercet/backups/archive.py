"""A backup's file: a plain tar archive that opens with its manifest and ends with the SHA-256 of the rest."""

import hashlib
import io
import json
import os
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from core.errors import BadInput

MANIFEST, CHECKSUM = "tercet-backup.json", "sha256"
TABLES, MEDIA = "tables/", "media/"
FORMAT = 1
BLOCK_BYTES = 2**20

Progress = Callable[[int], object]  # told of each further number of bytes


@dataclass(frozen=True)
class Manifest:
    version: str
    created: str
    secret_key: str
    migrations: list[list[str]]  # app and name
    fields: dict[str, list[str]]  # by model, in the order of a row's values
    last_ids: dict[str, int]  # by model, counting rows since deleted
    format: int = FORMAT


class Writer:
    """`tarfile` would remember every member, and a site has a still for each of its keyframes."""

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        self._file, self._progress = file, progress
        self.digest = hashlib.sha256()

    def begin(self, manifest: Manifest) -> None:
        self.add(MANIFEST, io.BytesIO(json.dumps(asdict(manifest), indent=1).encode()))

    def add(self, name: str, content: IO[bytes], watch: Callable[[bytes], object] = len) -> None:
        """`watch` is shown each block of the content."""
        left = size = content.seek(0, os.SEEK_END)
        content.seek(0)
        self._write(_header(name, size))
        while left:
            if not (block := content.read(min(left, BLOCK_BYTES))):
                raise OSError(f"{name} shrank while it was being read.")
            self._write(block)
            watch(block)
            left -= len(block)
        self._write(bytes(-size % tarfile.BLOCKSIZE))

    def add_if(self, name: str, content: IO[bytes], is_whole: Callable[[str], bool]) -> bool:
        """Takes it out again unless `is_whole`, given its SHA-256. So a large video is read only once."""
        start, before, own = self._file.tell(), self.digest.copy(), hashlib.sha256()
        whole = False
        with suppress(tarfile.ReadError):  # it comes from an archive that was cut short
            self.add(name, content, own.update)
            whole = is_whole(own.hexdigest())
        if not whole:
            self._file.truncate(self._file.seek(start))
            self.digest = before
        return whole

    def _write(self, block: bytes) -> None:
        self._file.write(block)
        self.digest.update(block)
        self._progress(len(block))


@contextmanager
def writing(path: Path, progress: Progress) -> Iterator[Writer]:
    """The file appears once it is whole and on the disk. Only its owner can read it."""
    if path.exists() and not (path.is_file() and (_is_backup(path) or not path.stat().st_size)):
        raise BadInput(f"{path} exists, and is not an earlier backup. Choose another name.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)  # of a backup that was killed
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            writer = Writer(file, progress)
            yield writer
            file.write(_ending(writer.digest.hexdigest()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def verify(path: Path, progress: Progress) -> tuple[Manifest, str]:
    """Reads every byte. Returns the checksum too."""
    if not _is_backup(path):
        raise BadInput(f"{path.name} is not a Tercet backup.")
    digest = hashlib.sha256()
    left = path.stat().st_size - len(_ending(digest.hexdigest()))
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, BLOCK_BYTES))):
            digest.update(block)
            progress(len(block))
            left -= len(block)
        if file.read() != _ending(digest.hexdigest()):
            raise BadInput(f"{path.name} is damaged or cut short: it does not match its checksum.")
    with tarfile.open(path, "r:") as archive:
        about = json.load(_content(archive, archive.next()))
    if about["format"] != FORMAT:
        raise BadInput(
            f"{path.name} was made by a later Tercet ({about['version']}). Upgrade this one first."
        )
    return Manifest(**about), digest.hexdigest()


def members(path: Path, progress: Progress) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Each one's name, size and content."""
    with tarfile.open(path, "r:") as archive:
        done = 0
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if "\\" in member.name or {"", ".", ".."} & set(member.name.split("/")):
                raise ValueError(f"it holds the path {member.name!r}")
            yield member.name, member.size, _content(archive, member)
            progress(archive.offset - done)
            done = archive.offset


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo | None) -> IO[bytes]:
    if not (member and member.isfile() and (content := archive.extractfile(member))):
        raise ValueError("it holds something other than files")
    return content


def _is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MANIFEST) + 1) == f"{MANIFEST}\0".encode()


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, 0o600
    return member.tobuf(tarfile.PAX_FORMAT, "utf-8")


def _ending(checksum: str) -> bytes:
    """The last member, and the two empty blocks that end an archive."""
    return _header(CHECKSUM, len(checksum)) + checksum.encode().ljust(3 * tarfile.BLOCKSIZE, b"\0")
