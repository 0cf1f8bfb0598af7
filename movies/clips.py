"""Reads stretches of a movie back from its proxy parts, as an MP4 or as frames."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from operator import itemgetter
from typing import BinaryIO

import av
from av.stream import Stream

from movies.decoding import Frame, Video
from movies.video import containers
from movies.video.packets import tick
from movies.video.proxies import MP4_OPTIONS
from movies.video.sound import PACKET, SAMPLES_PER_MS

Parts = Sequence[tuple[int, BinaryIO]]  # each part's start_ms and its open proxy, in order
_Track = dict[int, av.Packet]  # by time from the clip's start, in the stream's own units
# At most, for an MP4's headers, and for a packet's entries in all its tables.
INDEX_BYTES, INDEX_BYTES_A_PACKET = 4096, 48
WRITE_BYTES = 2**18


def clip(parts: Parts, start_ms: int, end_ms: int) -> bytes:
    """A fast-start MP4 of [start_ms, end_ms) by stream copy. At time t it shows the movie at start_ms + t."""
    with ExitStack() as stack:
        proxies = [
            (part_start_ms, stack.enter_context(containers.opened(proxy, is_proxy=True)))
            for part_start_ms, proxy in _overlapping(parts, start_ms, end_ms)
        ]
        tracks: dict[str, _Track] = {"video": {}, "audio": {}}
        for part_start_ms, proxy in proxies:
            shifts = [(part_start_ms - start_ms) * _units_per_ms(stream) for stream in proxy.streams]
            for packet in proxy.demux():
                if packet.pts is not None:
                    index = packet.stream_index
                    tracks[proxy.streams[index].type].setdefault(packet.pts + shifts[index], packet)

        length_ms, streams = end_ms - start_ms, proxies[0][1].streams
        kept = [(_pictures if s.type == "video" else _sound)(tracks[s.type], length_ms) for s in streams]
        # With room left at the front for the index, FFmpeg need not write the file twice.
        room = INDEX_BYTES + INDEX_BYTES_A_PACKET * sum(map(len, kept))
        file, options = io.BytesIO(), {**MP4_OPTIONS, "moov_size": str(room)}
        with av.open(file, "w", "mp4", container_options=options, buffer_size=WRITE_BYTES) as output:
            copied: list[tuple[float, av.Packet]] = []
            for stream, track in zip(streams, kept, strict=True):
                copied += _retimed(track, output.add_stream_from_template(stream), length_ms, stream)
            output.mux([packet for _, packet in sorted(copied, key=itemgetter(0))])
        return file.getvalue()


def proxy_frames(parts: Parts, start_ms: int, end_ms: int, short_side: int | None = None) -> Iterator[Frame]:
    """Every frame on screen in [start_ms, end_ms), in movie time. One that spans two parts comes twice."""
    for offset, proxy in _overlapping(parts, start_ms, end_ms):
        video = Video(proxy, is_proxy=True)
        for frame in video.between(max(0, start_ms - offset), end_ms - offset, short_side):
            yield replace(frame, time_ms=frame.time_ms + offset, end_ms=frame.end_ms + offset)


def _overlapping(parts: Parts, start_ms: int, end_ms: int) -> Parts:
    already_begun = [part for part in parts if part[0] <= start_ms]
    return already_begun[-1:] + [part for part in parts if start_ms < part[0] < end_ms]


def _units_per_ms(stream: Stream) -> int:
    return int(1 / tick(stream) / 1000)


def _pictures(track: _Track, length_ms: int) -> _Track:
    """Opens on the frame that is on screen at zero. At a segment's start, that is an I-frame."""
    opening = max((time for time in track if time <= 0), default=min(track))
    first = max(time for time, packet in track.items() if time <= opening and packet.is_keyframe)
    return {
        0 if time == opening else time: packet for time, packet in track.items() if first <= time < length_ms
    }


def _sound(track: _Track, length_ms: int) -> _Track:
    """An AAC packet is decoded with the help of the one before it."""
    return {time: packet for time, packet in track.items() if -2 * PACKET < time < length_ms * SAMPLES_PER_MS}


def _retimed(
    track: _Track, target: Stream, length_ms: int, source: Stream
) -> Iterator[tuple[float, av.Packet]]:
    """Each with its time in ms. Players hide what comes before zero, by the muxer's edit list."""
    per_ms, unit = _units_per_ms(source), tick(source)
    for time, original in track.items():
        packet = av.Packet(bytes(original))  # without the marks that hid it at the start of its part
        packet.stream, packet.time_base, packet.is_keyframe = target, unit, original.is_keyframe
        packet.pts = packet.dts = time
        packet.duration = min(original.duration or 0, length_ms * per_ms - time)
        yield time / per_ms, packet
