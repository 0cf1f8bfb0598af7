"""Decodes on past damage, as a player does, and notes which pictures cannot be trusted because of it."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

import av
from av.container import InputContainer

from movies.video import containers
from movies.video.deinterlacer import Timed
from movies.video.packets import packets, tick

# These store no presentation times: a frame is shown when it leaves the decoder.
_DECODE_ORDER_FORMATS = {"avi", "asf", "h264", "hevc", "m4v", "mpegvideo"}
# A file whose last seconds are lost just ends early. With more lost, that would hide a bad copy.
_MOST_LOST_AT_END_S = 5


class ForgivingDecoder:
    """Pictures build on earlier ones, so damage lasts from the frame before it until the next I-frame."""

    def __init__(self, container: InputContainer, fps: Fraction, threads: int) -> None:
        self._container, self._stream = container, containers.picture_stream(container)
        self._decoder = self._stream.codec_context
        self._decoder.options = dict(containers.DECODER_LIMITS)
        self._decoder.thread_type, self._decoder.thread_count = "AUTO", threads
        self._step = max(1, round(1 / fps / tick(self._stream)))
        self.in_decode_order = containers.format_name(container) in _DECODE_ORDER_FORMATS
        self.damaged: set[int] = set()  # timestamps; a frame's is settled once the next frame is out
        self.joins: list[int] = []  # where a recording follows another, each known before its frame is out

    def decode(self, start: int | None) -> Iterator[Timed]:
        """Gives nothing if a seek lands on damage: only an earlier start shows how far it reaches."""
        after_seek = start is not None
        last: int | None = None
        expected = lost = 0
        failure, from_i_frame = None, None
        # None while all is well. Otherwise, how many frames that predate the damage are still to come out.
        older: int | None = None
        for packet in chain(packets(self._container, self._stream, start, self.joins), [None]):
            if from_i_frame is None and packet is not None:
                from_i_frame = packet.is_keyframe
            try:
                frames = self._decoder.decode(packet)
            except av.error.MemoryError:
                raise
            except av.FFmpegError as error:  # besides InvalidDataError, decoders give EPERM, EINVAL and more
                if last is None and after_seek:
                    return
                if last is not None or from_i_frame:  # a recording can begin between I-frames
                    failure, lost, older = error, lost + self._step, self._decoder.reorder_depth
                if last is not None:
                    self.damaged.add(last)
                    expected += self._step
                continue
            for frame in frames:
                stamp = frame.dts if self.in_decode_order else frame.pts
                if stamp is None:
                    if last is None and after_seek:
                        continue  # there is nothing to count from
                    stamp = expected
                elif last is None and self.in_decode_order:
                    stamp -= lost  # what was lost held the first frame back, and must not move time zero
                if older:
                    older -= 1
                elif frame.key_frame:
                    older = None
                if frame.is_corrupt:
                    older = older or 0
                if older is not None:
                    self.damaged.add(stamp)
                last, expected = stamp, stamp + (frame.duration or self._step)
                if packet is not None:
                    lost = 0
                yield stamp, frame
        if failure and lost * tick(self._stream) > _MOST_LOST_AT_END_S:
            raise failure
