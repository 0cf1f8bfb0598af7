"""One stream's packets on an unbroken clock, from a chosen time on."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import dropwhile
from typing import cast

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from core.errors import BadInput
from movies.video.containers import format_name

_INDEXED_FORMATS = {"mov", "matroska", "avi"}
# Recordings in these formats can be joined end to end, and then their clock jumps.
_JOINABLE_FORMATS = {"mpegts", "mpeg", "dhav"}
LONGEST_PAUSE_S = 10
_MOST_HELD_BYTES = 64 << 20


def is_indexed(container: InputContainer) -> bool:
    return format_name(container) in _INDEXED_FORMATS


def fraction(ratio: av.AVRational) -> Fraction:
    """Zero where FFmpeg does not know it."""
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(0)


def tick(stream: Stream) -> Fraction:
    """The seconds in one unit of the stream's timestamps."""
    return fraction(stream.time_base)


def packets(
    container: InputContainer, stream: Stream, start: int | None = None, joins: list[int] | None = None
) -> Iterator[av.Packet]:
    """From about the last I-frame at or before the timestamp `start`.

    Seeking is a guess in formats with no index, so those are read from the beginning, without decoding.
    Where a jump of the clock is closed, `joins` gains the timestamp of the first picture after it.
    """
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    if start is not None and is_indexed(container):
        with suppress(av.FFmpegError):  # without a usable index, reading on from here is still right
            container.seek(start, stream=stream)
    found = _demuxed(container, stream)
    if format_name(container) == "avi":
        found = _none_missing(found, stream)
    timed = _on_one_clock(found, stream, format_name(container) in _JOINABLE_FORMATS, joins)
    return timed if start is None else _from_i_frame(timed, start)


def _demuxed(container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
    while True:
        # A transport stream's reader asks to be called again after each 64 kB of junk.
        with suppress(av.error.BlockingIOError):
            for packet in container.demux(stream):
                if packet.size:
                    yield packet
                elif packet.pos is None and packet.dts is None:
                    break  # the end; past it, PyAV can trip over streams that damage has made up
            return


def _none_missing(found: Iterator[av.Packet], stream: Stream) -> Iterator[av.Packet]:
    """An AVI's clock is a count of its frames, so losing some to damage would shift all the rest."""
    packet = None
    for packet in found:
        yield packet
    index = stream.index_entries
    if stream.type == "video" and packet and len(index) and (packet.dts or 0) < index[-1].timestamp:
        raise BadInput("The file is damaged: some of the frames that its index lists are missing.")


def _on_one_clock(
    found: Iterator[av.Packet], stream: Stream, joinable: bool, joins: list[int] | None
) -> Iterator[av.Packet]:
    second = int(1 / tick(stream))
    shift = 0
    expected: int | None = None
    for packet in found:
        if packet.dts is None and packet.pts is None:
            packet.dts = expected or 0
        elif joinable and packet.dts is not None:
            jump = 0 if expected is None else packet.dts + shift - expected
            if not -second // 4 <= jump <= LONGEST_PAUSE_S * second:
                shift -= jump
                if joins is not None:
                    joins.append((packet.dts if packet.pts is None else packet.pts) + shift)
            packet.dts += shift
            if packet.pts is not None:
                packet.pts += shift
        if packet.dts is not None:
            expected = packet.dts + (packet.duration or 0)
        yield packet


def _from_i_frame(timed: Iterator[av.Packet], start: int) -> Iterator[av.Packet]:
    held: list[av.Packet] = []
    held_bytes = 0
    for packet in dropwhile(lambda packet: not packet.is_keyframe, timed):
        passed = cast(int, packet.dts if packet.pts is None else packet.pts) > start
        if packet.is_keyframe and not passed:
            held, held_bytes = [], 0
        held.append(packet)
        held_bytes += packet.size
        if passed or held_bytes > _MOST_HELD_BYTES:
            break
    yield from held
    held.clear()
    yield from timed
