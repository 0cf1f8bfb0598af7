"""Tells from a file's own headers whether its end is missing, without decoding it."""

from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

from movies.containers import format_name

_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_AVI_UNKNOWN_SIZES = (0, 0xFFFFFFFF)


def is_cut_short(path: Path, container: InputContainer) -> bool:
    """False too where the format declares no size, as in a transport stream or a live recording."""
    with path.open("rb") as file:
        match format_name(container):
            case "mov":
                declared = _indexed_size(container)
            case "matroska":
                declared = _matroska_size(file)
            case "avi":
                declared = _avi_size(file)
            case _:
                declared = 0
    return declared > path.stat().st_size


def _indexed_size(container: InputContainer) -> int:
    last_entries = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
    return max((entry.pos + entry.size for entry in last_entries), default=0)


def _matroska_size(file: BinaryIO) -> int:
    _, found, rest = (head := file.read(256)).partition(_MATROSKA_SEGMENT)
    if not found or not rest:
        return 0
    width = 9 - rest[0].bit_length()  # the leading zeros say how many bytes the number takes
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else len(head) - len(rest) + width + size


def _avi_size(file: BinaryIO) -> int:
    """An AVI is a chain of RIFF chunks of about a gigabyte each."""
    end = 0
    while (header := file.read(8)).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if size in _AVI_UNKNOWN_SIZES:
            break
        end = file.seek(size, 1)
    return end
