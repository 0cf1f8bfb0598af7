"""Tells from a file's own headers whether its end is missing, without decoding it."""

import struct
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

from movies.video.containers import format_name

_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_FLV_SIZE = b"\x08filesize\x00"
_AVI_UNKNOWN_SIZES = (0, 0xFFFFFFFF)
_TS_PACKET, _TS_SYNC = 188, b"G"


def is_cut_short(path: Path, container: InputContainer) -> bool:
    """False too where the format declares no size, as in a live recording."""
    declared: float
    with path.open("rb") as file:
        match format_name(container):
            case "mov":
                declared = _indexed_size(container)
            case "matroska":
                declared = _matroska_size(file)
            case "avi":
                declared = _avi_size(file)
            case "asf":
                declared = int.from_bytes(_bytes_after(file, _ASF_PROPERTIES, 32)[24:], "little")
            case "flv":
                declared = _flv_size(file)
            case "mpegts":
                return _ends_inside_packet(file)
            case _:
                declared = 0
    return declared > path.stat().st_size


def _indexed_size(container: InputContainer) -> int:
    last_entries = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
    return max((entry.pos + entry.size for entry in last_entries), default=0)


def _bytes_after(file: BinaryIO, marker: bytes, count: int) -> bytes:
    """What follows the marker in the file's header; nothing if it is not there."""
    head, found, _ = file.read(4096).partition(marker)
    file.seek(len(head) + len(found))
    return file.read(count) if found else b""


def _matroska_size(file: BinaryIO) -> int:
    first = _bytes_after(file, _MATROSKA_SEGMENT, 1)
    width = 9 - int.from_bytes(first).bit_length()  # the leading zeros say how many bytes the number takes
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(first + file.read(width - 1)) & unknown
    return file.tell() + size if first and size != unknown else 0


def _flv_size(file: BinaryIO) -> float:
    return float(struct.unpack(">d", _bytes_after(file, _FLV_SIZE, 8).ljust(8, b"\0"))[0])


def _avi_size(file: BinaryIO) -> int:
    """An AVI is a chain of RIFF chunks of about a gigabyte each."""
    end = 0
    while (header := file.read(8)).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if size in _AVI_UNKNOWN_SIZES:
            break
        end = file.seek(size, 1)
    return end


def _ends_inside_packet(file: BinaryIO) -> bool:
    """A transport stream is a run of equal packets. Camcorders put four more bytes before each."""
    file.seek(max(0, file.seek(0, 2) - 4096))
    backwards = file.read()[::-1]
    last_packet_sizes = [
        offset + 1
        for stride in (_TS_PACKET, _TS_PACKET + 4)
        for offset in range(stride)
        if backwards[offset::stride].startswith(_TS_SYNC * 10)
    ]
    return bool(last_packet_sizes) and _TS_PACKET not in last_packet_sizes
