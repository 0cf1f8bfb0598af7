"""A small disk of its own for the media folder, so that filling it harms nothing else."""

import errno
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIZE, LAST_ROOM = 2**31, 2**22  # a tmpfs takes memory only for what it holds


@contextmanager
def own_disk(folder: Path) -> Iterator[None]:
    """Leaves a plain folder where mounting is not allowed."""
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", folder], capture_output=True)
    try:
        yield
    finally:
        if folder.is_mount():
            subprocess.run(["umount", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """Shrinks the disk first, so that the last byte is soon reached."""
    _resize(folder, shutil.disk_usage(folder).used + LAST_ROOM)
    ballast = folder / "ballast"
    try:
        ballast.write_bytes(bytes(2 * LAST_ROOM))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    yield
    ballast.unlink()
    _resize(folder, SIZE)


def _resize(folder: Path, size: int) -> None:
    assert folder.is_mount()
    subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)
