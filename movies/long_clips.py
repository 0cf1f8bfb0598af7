"""Writes any stretch of a movie's proxy as one MP4 file, holding a part at a time."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import av
from av.stream import Stream

from movies.models import Part
from movies.pieces import piece
from movies.video import containers
from movies.video.packets import tick
from movies.video.proxies import MP4_OPTIONS


def write_clip(
    parts: Iterable[tuple[Part, BinaryIO]], start_ms: int, end_ms: int, path: Path, sound: bool = True
) -> None:
    """At time t it shows the movie at start_ms + t. No picture from outside is in it, not even hidden."""
    streams: list[Stream] = []
    latest: dict[int, int] = {}
    with av.open(
        str(path), "w", "mp4", container_options={**MP4_OPTIONS, "movflags": "+faststart"}
    ) as output:
        for part, proxy in parts:
            cut = piece(proxy, part.start_ms, max(start_ms, part.start_ms), min(end_ms, part.end_ms))
            with containers.opened(io.BytesIO(cut), is_proxy=True) as source:
                wanted = tuple(source.streams if sound else source.streams.video)
                streams = streams or [output.add_stream_from_template(stream) for stream in wanted]
                for packet in source.demux(wanted):
                    if packet.pts is None:
                        continue
                    index = packet.stream_index
                    time = packet.pts - round(start_ms / 1000 / tick(source.streams[index]))
                    if time > latest.get(index, time - 1):  # sound overlaps where parts meet
                        packet.pts = packet.dts = latest[index] = time
                        packet.stream = streams[index]
                        output.mux(packet)
