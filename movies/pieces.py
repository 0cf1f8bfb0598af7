"""Pieces of the proxy as fragmented MP4, which a browser joins into one unbroken movie."""

import io
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO, cast

import av
from av.container import OutputContainer
from av.video.frame import PictureType

from movies.video import containers
from movies.video.proxies import MILLISECOND, MP4_OPTIONS, X264
from movies.video.sound import PACKET, RATE, SAMPLES_PER_MS

# One fragment, whose packets keep the times that they are given.
_FRAGMENTED = {
    **MP4_OPTIONS,
    "movflags": "empty_moov+default_base_moof+frag_custom+frag_discont+skip_trailer",
    "use_editlist": "0",
}

_Timed = list[tuple[int, av.Packet]]  # each with its time in the movie, in the stream's own units


def piece(part: BinaryIO, part_start_ms: int, start_ms: int, end_ms: int) -> bytes:
    """[start_ms, end_ms) of one part, timed as in the movie. It holds no picture from outside that stretch.

    It ends with a `free` box, which players ignore: when each frame begins and the last one ends, even if
    that is outside the piece, and then how many times those are.
    """
    buffer = io.BytesIO()
    with (
        containers.opened(part, is_proxy=True) as proxy,
        av.open(buffer, "w", "mp4", container_options=_FRAGMENTED) as output,
    ):
        pictures: _Timed = []
        sound: _Timed = []
        for packet in proxy.demux():
            if packet.pts is not None and packet.stream_index == 0:
                pictures.append((packet.pts + part_start_ms, packet))
            elif packet.pts is not None:
                sound.append((packet.pts + part_start_ms * SAMPLES_PER_MS, packet))
        opening = max(place for place, (time, _) in enumerate(pictures) if time <= start_ms)
        pictures = [(time, packet) for time, packet in pictures[opening:] if time < end_ms]
        edges = [*(time for time, _ in pictures), pictures[-1][0] + (pictures[-1][1].duration or 0)]
        times = [max(time, start_ms) for time in edges[:-1]]

        if pictures[0][1].is_keyframe:
            video, packets = output.add_stream_from_template(proxy.streams[0]), [p for _, p in pictures]
        else:  # they build on pictures before the piece, which may be hidden
            packets = list(_encoded_afresh(part, output, opening, times))
            video = output.streams.video[0]
        for packet, time, end in zip(packets, times, [*times[1:], end_ms], strict=True):
            _place(packet, video, MILLISECOND, time, end - time)
        if sound:
            audio = output.add_stream_from_template(proxy.streams[1])
            for time, original in sound:
                if start_ms * SAMPLES_PER_MS - PACKET < time < end_ms * SAMPLES_PER_MS:
                    packets.append(av.Packet(bytes(original)))  # without the marks that trimmed it
                    packets[-1].is_keyframe = True
                    _place(packets[-1], audio, Fraction(1, RATE), time, PACKET)
        output.mux(packets)
    index = struct.pack(f">{len(edges) + 1}I", *edges, len(edges))
    return buffer.getvalue() + struct.pack(">I4s", 8 + len(index), b"free") + index


def _place(packet: av.Packet, stream: av.stream.Stream, unit: Fraction, time: int, duration: int) -> None:
    packet.stream, packet.time_base = stream, unit
    packet.pts = packet.dts = time
    packet.duration = duration


def _encoded_afresh(
    part: BinaryIO, output: OutputContainer, first: int, times: list[int]
) -> Iterator[av.Packet]:
    """The part's frames from number `first` on, one for each of `times`."""
    with containers.opened(part) as proxy:
        source = proxy.streams.video[0]
        stream = cast(av.VideoStream, output.add_stream("libx264", 25, X264))
        encoder = stream.codec_context
        for setting in ("width", "height", "colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(encoder, setting, getattr(source.codec_context, setting))
        encoder.time_base, encoder.thread_count = MILLISECOND, 1
        for number, frame in enumerate(proxy.decode(source)):
            if 0 <= number - first < len(times):
                frame.pts, frame.time_base = times[number - first], MILLISECOND
                frame.pict_type = PictureType.I if frame.key_frame else PictureType.NONE
                yield from stream.encode(frame)
        yield from stream.encode(None)
