"""Each still and part carries its own checksum, where viewers ignore it, so any reader can tell damage."""

import re
import zlib

_MARK = b"tercet crc32 "
_DIGITS = 8
_JPEG_START, _JPEG_SCAN, _JPEG_END, _JPEG_COMMENT = b"\xff\xd8", b"\xff\xda", b"\xff\xd9", b"\xff\xfe"
# What a disk leaves of a sector that was never written. No encoder writes so many zeros.
_HOLE = bytes(512)


def checksummed_jpeg(jpeg: bytes) -> bytes:
    """In a comment, just before the end."""
    comment = _JPEG_COMMENT + (2 + len(_MARK) + _DIGITS).to_bytes(2)
    return _checksummed(jpeg.removesuffix(_JPEG_END) + comment) + _JPEG_END


def checksummed_mp4(mp4: bytes) -> bytes:
    """In a last box, of the kind that is free space."""
    return _checksummed(mp4 + (8 + len(_MARK) + _DIGITS).to_bytes(4) + b"free")


def is_whole(content: bytes) -> bool:
    """Files from Tercet 0.1.0 have no checksum, and are judged by their structure."""
    is_jpeg = content.startswith(_JPEG_START) and content.endswith(_JPEG_END)
    end = len(content) - is_jpeg * len(_JPEG_END)
    if content.endswith(_MARK, 0, end - _DIGITS):
        return content[end - _DIGITS : end] == _checksum(memoryview(content)[: end - _DIGITS])
    return _HOLE not in content and (_is_one_scan(content) if is_jpeg else _is_boxes(content))


def _checksummed(content: bytes) -> bytes:
    return content + _MARK + _checksum(content + _MARK)


def _checksum(content: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _is_one_scan(jpeg: bytes) -> bool:
    """Within a scan, the byte FF is always followed by zero."""
    _, found, scan = jpeg.removesuffix(_JPEG_END).partition(_JPEG_SCAN)
    return bool(found) and not re.search(rb"\xff[^\0]", scan)


def _is_boxes(mp4: bytes) -> bool:
    """An MP4 is a chain of boxes, each starting with its size and kind. Ours end with the index."""
    position, kind = 0, b""
    while (size := int.from_bytes(mp4[position : position + 4])) >= 8:
        position, kind = position + size, mp4[position + 4 : position + 8]
    return position == len(mp4) and kind == b"moov"
