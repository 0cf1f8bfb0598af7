"""Puts an export's files into a zip stream, a file or a folder. On disk it is whole or not there."""

import hashlib
import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from core.errors import BadInput
from releases.exports.catalogue import SUMS, SUMS_HEADING, File

READ_BYTES = 2**20


class _Pipe(io.RawIOBase):
    """Keeps what is written until it is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    """All of it, from its start."""
    file.seek(0)
    while chunk := file.read(READ_BYTES):
        yield chunk


def zipped(files: Iterable[File]) -> Iterator[bytes]:
    """Every entry is dated 1980, so the same files make the same zip."""
    pipe = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            is_compressed, is_small = file.name.endswith((".jpg", ".mp4")), file.name.endswith(".jpg")
            with archive.open(
                ZipInfo(file.name) if is_compressed else file.name, "w", force_zip64=not is_small
            ) as entry:
                for chunk in file.chunks:
                    entry.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def save_file(path: Path, chunks: Iterable[bytes]) -> None:
    if path.is_dir():
        raise BadInput(f"{path} is a folder.")
    with _staging(path.parent) as staging:
        _write(Path(staging, path.name), chunks)
        Path(staging, path.name).replace(path)


def save_folder(folder: Path, files: Iterable[File]) -> None:
    """Replaces an earlier export there, whose splits may be stale. Any other file is left alone."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Name a folder, a .zip or a .csv.")
    earlier = _earlier_export(folder)
    with _staging(folder if folder.exists() else folder.parent) as staging:
        staged = Path(staging, "export")
        for file in files:
            if file.name not in earlier:
                _check_free(folder, file.name)
            _write(staged / file.name, file.chunks)
        for name in earlier:
            (folder / name).unlink()
        _move(staged, folder)
    for parent in sorted({parent for name in earlier for parent in Path(name).parents[:-1]}, reverse=True):
        if not any((folder / parent).iterdir()):
            (folder / parent).rmdir()


def _check_free(folder: Path, name: str) -> None:
    target = folder / name
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if nearest == target or not nearest.is_dir():
        raise BadInput(f"{nearest} is in the way. Move it, or export to another folder.")


def _staging(near: Path) -> tempfile.TemporaryDirectory[str]:
    """On the same disk as the destination, so that finishing is only renaming."""
    near.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".tercet-export-", dir=near)


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.writelines(chunks)


def _earlier_export(folder: Path) -> set[str]:
    """The files that an export left in this folder, and that nobody has changed since."""
    if not (folder / SUMS).is_file():
        return set()
    lines = (folder / SUMS).read_text("utf-8", errors="replace").splitlines()
    if lines[:1] != [SUMS_HEADING]:
        return set()
    unchanged = {SUMS}
    for line in lines[1:]:
        digest, _, name = line.partition("  ")
        path = folder / name
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == digest:
                    unchanged.add(name)
    return unchanged


def _move(source: Path, target: Path) -> None:
    if target.is_dir():
        for entry in source.iterdir():
            _move(entry, target / entry.name)
    else:
        source.replace(target)
