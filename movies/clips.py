"""Reads stretches of a movie back from its proxy parts, as an MP4 or as frames."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

import av
from av.stream import Stream

from movies.decoding import Frame, frames
from movies.video import containers
from movies.video.packets import tick
from movies.video.proxies import MP4_OPTIONS
from movies.video.sound import PACKET, SAMPLES_PER_MS

Parts = Sequence[tuple[int, BinaryIO]]  # each part's start_ms and its open proxy, in order
_Track = dict[int, av.Packet]  # by time from the clip's start, in the stream's own units


def clip(parts: Parts, start_ms: int, end_ms: int, scratch: Path | None = None) -> bytes:
    """A fast-start MP4 of [start_ms, end_ms) by stream copy. At time t it shows the movie at start_ms + t."""
    with ExitStack() as stack:
        proxies = [
            (part_start_ms, stack.enter_context(containers.opened(proxy, to_copy=True)))
            for part_start_ms, proxy in _overlapping(parts, start_ms, end_ms)
        ]
        tracks: dict[str, _Track] = {"video": {}, "audio": {}}
        for part_start_ms, proxy in proxies:
            shifts = [(part_start_ms - start_ms) * _units_per_ms(stream) for stream in proxy.streams]
            for packet in proxy.demux():
                if packet.pts is not None:
                    tracks[packet.stream.type].setdefault(packet.pts + shifts[packet.stream_index], packet)

        # FFmpeg moves the index to the front by reading its output back, which takes a real file.
        path = Path(scratch or stack.enter_context(TemporaryDirectory()), "clip.mp4")
        with av.open(str(path), "w", container_options={**MP4_OPTIONS, "movflags": "+faststart"}) as output:
            copied = []
            for stream in proxies[0][1].streams:
                trim = _pictures if stream.type == "video" else _sound
                track = trim(tracks[stream.type], end_ms - start_ms)
                copied += _retimed(track, output.add_stream_from_template(stream), end_ms - start_ms, stream)
            output.mux(sorted(copied, key=lambda packet: cast(int, packet.pts) * packet.time_base))
        return path.read_bytes()


def proxy_frames(parts: Parts, start_ms: int, end_ms: int, short_side: int | None = None) -> Iterator[Frame]:
    """Every frame on screen in [start_ms, end_ms), in movie time. One that spans two parts comes twice."""
    for offset, proxy in _overlapping(parts, start_ms, end_ms):
        for frame in frames(proxy, max(0, start_ms - offset), end_ms - offset, short_side):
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


def _retimed(track: _Track, target: Stream, length_ms: int, source: Stream) -> list[av.Packet]:
    """Players hide what comes before zero, by the edit list that the muxer writes."""
    packets, end, unit = [], length_ms * _units_per_ms(source), tick(source)
    for time, original in track.items():
        packet = av.Packet(bytes(original))  # without the marks that hid it at the start of its part
        packet.stream, packet.time_base, packet.is_keyframe = target, unit, original.is_keyframe
        packet.pts = packet.dts = time
        packet.duration = min(original.duration or 0, end - time)
        packets.append(packet)
    return packets
