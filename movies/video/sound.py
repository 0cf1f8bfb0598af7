"""A movie's sound as AAC packets on one grid that starts at time zero, so that parts join without a click."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from movies.video import containers
from movies.video.packets import packets, tick

RATE, BIT_RATE = 32_000, 48_000
SAMPLES_PER_MS = RATE // 1000
PACKET = 1024  # samples
# Timestamps are often rounded. Sound that is within this of where they put it just carries on.
_SLACK = 20 * SAMPLES_PER_MS
_RUN_UP_S = 1

Chunk = tuple[int, np.ndarray]  # the first sample's number, and mono float32 samples


class Soundtrack:
    """Reads the file apart from the pictures, so memory stays flat however the two are interleaved."""

    def __init__(self, path: Path, origin: Fraction, start_ms: int) -> None:
        self._chunks = _chunks(path, origin, start_ms)
        self._held: list[Chunk] = []

    def encode(self, stream: av.AudioStream, start_ms: int, end_ms: int) -> Iterator[av.Packet]:
        """The packets that play [start_ms, end_ms), timed from `start_ms`. Ask for stretches in order."""
        start, end = start_ms * SAMPLES_PER_MS, end_ms * SAMPLES_PER_MS
        # Each packet overlaps its neighbours, so the encoder hears a little more on both sides.
        first, last = (start // PACKET - 2) * PACKET, (end // PACKET + 3) * PACKET
        frame = av.AudioFrame.from_ndarray(self._samples(first, last)[None], "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), 0
        for packet in stream.encode(frame) + stream.encode(None):
            packet.pts = packet.dts = (packet.pts or 0) + first - start
            if -2 * PACKET < packet.pts < end - start:
                packet.duration = min(PACKET, end - start - packet.pts)
                yield packet

    def close(self) -> None:
        self._chunks.close()

    def _samples(self, first: int, last: int) -> np.ndarray:
        """Silence wherever the file has no sound."""
        self._held = [chunk for chunk in self._held if chunk[0] + len(chunk[1]) > first]
        while (not self._held or self._held[-1][0] < last) and (chunk := next(self._chunks, None)):
            if chunk[0] + len(chunk[1]) > first:
                self._held.append(chunk)
        samples = np.zeros(last - first, np.float32)
        for position, heard in self._held:
            low, high = max(first, position), min(last, position + len(heard))
            if low < high:
                samples[low - first : high - first] = heard[low - position : high - position]
        return np.nan_to_num(samples).clip(-1, 1)


def add_sound_stream(output: av.container.OutputContainer) -> av.AudioStream:
    stream = output.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="mono")
    stream.cctx.bit_rate = BIT_RATE
    return stream


def _chunks(path: Path, origin: Fraction, start_ms: int) -> Generator[Chunk, None, None]:
    resampler, heard_as, position = None, None, None
    for time, frame in _decoded(path, origin + Fraction(start_ms, 1000) - _RUN_UP_S if start_ms else None):
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if not resampler or kind != heard_as:
            resampler, heard_as = av.AudioResampler("fltp", "mono", RATE), kind
        stamped = round((time - origin) * RATE)
        if position is None or abs(stamped - position) > _SLACK:
            position = stamped
        frame.pts = None
        with suppress(av.FFmpegError):  # a damaged header can claim channels that cannot be mixed
            for resampled in resampler.resample(frame):
                yield position, resampled.to_ndarray()[0]
                position += resampled.samples


def _decoded(path: Path, start: Fraction | None) -> Iterator[tuple[Fraction, av.AudioFrame]]:
    """Damaged sound becomes silence: it is no reason to refuse good pictures."""
    with containers.opened(path) as container, suppress(av.FFmpegError):
        stream = containers.sound_stream(container)
        if not stream:
            return
        time = Fraction(0)
        for packet in packets(container, stream, None if start is None else int(start / tick(stream))):
            try:
                decoded = stream.decode(packet)
            except av.FFmpegError:
                continue
            for frame in decoded:
                if frame.pts is not None:
                    time = frame.pts * tick(stream)
                yield time, frame
                time += Fraction(frame.samples, frame.sample_rate)
