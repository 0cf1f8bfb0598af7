"""Reads the number that an encoder gives each picture, from MPEG-1, MPEG-2, H.264 and HEVC headers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_START_CODE = re.compile(rb"\0\0\x01")
_HEADER_BYTES = 512
_H264_HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}


class Number(NamedTuple):
    """In order of showing, it rises by the same step from each picture to the next."""

    value: int
    modulus: int
    restarts: bool  # the count begins afresh here
    timecode: tuple[int, int, bool] | None = None  # seconds, frames, and whether it is drop-frame


def number_reader(codec: str) -> Callable[[bytes], Number | None]:
    """It takes each packet in turn. A packet with no number, or an unreadable one, gives None."""
    readers = {"mpeg1video": _mpeg, "mpeg2video": _mpeg, "h264": _H264().read, "hevc": _Hevc().read}

    def read(packet: bytes) -> Number | None:
        try:
            return readers[codec](packet) if codec in readers else None
        except ValueError:
            return None

    return read


class _Bits:
    """Raises ValueError past the end."""

    def __init__(self, content: bytes) -> None:
        self._number, self._left = int.from_bytes(content), 8 * len(content)

    def take(self, count: int) -> int:
        self._left -= count
        taken = self._number >> self._left
        self._number -= taken << self._left
        return taken

    def golomb(self) -> int:
        """A number that starts with as many zeros as it has further digits."""
        return self.take(2 * (self._left - self._number.bit_length()) + 1) - 1

    def skip_golombs(self, count: int) -> None:
        for _ in range(count):
            self.golomb()


def _units(packet: bytes) -> Iterator[bytes]:
    """The start of each."""
    return (packet[code.end() : code.end() + _HEADER_BYTES] for code in _START_CODE.finditer(packet))


def _nal_units(packet: bytes) -> Iterator[_Bits]:
    return (_Bits(unit.replace(b"\0\0\x03", b"\0\0")) for unit in _units(packet))


def _mpeg(packet: bytes) -> Number | None:
    timecode = None
    for bits in map(_Bits, _units(packet)):
        kind = bits.take(8)
        if kind == 0xB8:  # a group of pictures
            drops, hours, minutes, _, seconds, frames = map(bits.take, (1, 5, 6, 1, 6, 6))
            timecode = (hours * 60 + minutes) * 60 + seconds, frames, bool(drops)
        elif kind == 0:  # a picture
            return Number(bits.take(10), 1024, timecode is not None, timecode)
    return None


class _H264:
    """The picture order count, or frame_num in streams that show pictures in the order of decoding."""

    def __init__(self) -> None:
        self._frame_bits = self._order_bits = self._plane_bits = 0
        self._has_fields = self._restarted = False

    def read(self, packet: bytes) -> Number | None:
        for bits in _nal_units(packet):
            is_reference, kind = bits.take(3), bits.take(5)
            if kind == 7:
                self._read_sequence(bits)
            elif kind in (1, 5) and self._frame_bits:
                self._restarted |= kind == 5
                return self._read_slice(bits, bool(is_reference), is_idr=kind == 5)
        return None

    def _read_sequence(self, bits: _Bits) -> None:
        profile, _, _ = bits.take(8), bits.take(16), bits.golomb()
        if profile in _H264_HIGH_PROFILES:
            full_chroma = bits.golomb() == 3
            self._plane_bits = 2 * bits.take(full_chroma)
            bits.skip_golombs(2)
            if bits.take(2) & 1:
                for size in [16] * 6 + [64] * (6 if full_chroma else 2):
                    _skip_scaling_list(bits, size * bits.take(1))
        self._frame_bits, order_type = bits.golomb() + 4, bits.golomb()
        self._order_bits = bits.golomb() + 4 if order_type == 0 else 0
        if order_type == 1:
            bits.take(1)
            bits.skip_golombs(2)
            bits.skip_golombs(bits.golomb())
        bits.golomb(), bits.take(1), bits.golomb(), bits.golomb()  # references, gaps allowed, size
        self._has_fields = not bits.take(1)

    def _read_slice(self, bits: _Bits, is_reference: bool, is_idr: bool) -> Number | None:
        bits.skip_golombs(3)
        bits.take(self._plane_bits)
        frame_number = bits.take(self._frame_bits)
        if self._has_fields and bits.take(1) and bits.take(1):  # a bottom field: its top field will count
            return None
        restarts, self._restarted = self._restarted, False
        if not self._order_bits:
            return Number(frame_number, 1 << self._frame_bits, restarts) if is_reference else None
        bits.skip_golombs(is_idr)
        return Number(bits.take(self._order_bits), 1 << self._order_bits, restarts)


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.golomb()
        scale += (code + 1) // 2 if code % 2 else -code // 2
        if scale % 256 == 0:
            return


class _Hevc:
    """The picture order count."""

    def __init__(self) -> None:
        self._order_bits = self._plane_bits = self._extra_bits = self._output_bits = 0

    def read(self, packet: bytes) -> Number | None:
        for bits in _nal_units(packet):
            kind, layer, _ = map(bits.take, (7, 6, 3))
            if layer:
                continue
            if kind == 33:
                self._read_sequence(bits)
            elif kind == 34:
                bits.skip_golombs(2)
                _, self._output_bits, self._extra_bits = map(bits.take, (1, 1, 3))
            elif kind <= 21 and self._order_bits:
                return self._read_slice(bits, kind)
        return None

    def _read_sequence(self, bits: _Bits) -> None:
        _, sublayers, _, _ = map(bits.take, (4, 3, 1, 96))
        present = [(bits.take(1), bits.take(1)) for _ in range(8 if sublayers else 0)]
        bits.take(sum(88 * profile + 8 * level for profile, level in present[:sublayers]))
        bits.golomb()
        self._plane_bits = 2 * bits.take(bits.golomb() == 3)
        bits.skip_golombs(2)  # the size
        bits.skip_golombs(4 * bits.take(1) + 2)  # cropping and bit depths
        self._order_bits = bits.golomb() + 4

    def _read_slice(self, bits: _Bits, kind: int) -> Number | None:
        if kind in (19, 20):  # an IDR picture
            return Number(0, 1 << self._order_bits, True)
        if not bits.take(1):  # not the picture's first slice
            return None
        bits.take(kind >= 16), bits.golomb(), bits.take(self._extra_bits), bits.golomb()
        bits.take(self._output_bits + self._plane_bits)
        return Number(bits.take(self._order_bits), 1 << self._order_bits, 16 <= kind <= 18)
