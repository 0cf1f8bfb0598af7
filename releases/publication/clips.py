"""The footage around a release's keyframes, as MP4 files."""

import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.errors import BadInput
from movies.addresses import withheld_times
from movies.files import part_name, parts_over, read_parts
from movies.long_clips import write_clip
from movies.models import Movie
from movies.storage.scratch import scratch_folder
from releases.exports.archives import chunks_of
from releases.exports.footage import require_files
from releases.manifest import MovieEntry


class Clip(NamedTuple):
    movie: MovieEntry
    start_ms: int
    end_ms: int

    @property
    def name(self) -> str:
        return f"clips/{self.movie.split}/{self.movie.name}_{self.start_ms:09}.mp4"


def clips_of(entry: MovieEntry, times: Sequence[int]) -> list[Clip]:
    """The segments of these keyframes, joined where they touch. `times` are in order, and none is withheld.

    They keep half an interval from whatever is flagged or excluded now, as all of Tercet's footage does.
    """
    movie = Movie.objects.filter(pk=entry.id).first()
    if movie is None:
        return []
    reach, margin = -(-max(movie.segment_ms, movie.interval_ms) // 2), -(-movie.interval_ms // 2)
    barred = sorted(withheld_times(movie, 0, movie.cut_to_ms + margin))
    clips: list[Clip] = []
    for time in times:
        after = bisect_left(barred, time)
        start = max(time - reach, movie.cut_from_ms, *(t + margin for t in barred[max(after - 1, 0) : after]))
        end = min(time + reach, movie.cut_to_ms, *(t - margin for t in barred[after : after + 1]))
        if not start <= time < end:
            continue
        if clips and start <= clips[-1].end_ms:
            start = clips.pop().start_ms
        clips.append(Clip(entry, start, end))
    if clips:
        parts = parts_over(movie, clips[0].start_ms, clips[-1].end_ms)
        require_files(entry, (part_name(movie.pk, part.index) for part in parts))
    return clips if clips and parts else []


def clip_bytes(clip: Clip, sound: bool) -> Iterator[bytes]:
    """By way of the disk, so that memory holds ten seconds of it."""
    _, start_ms, end_ms = clip
    movie = Movie.objects.filter(pk=clip.movie.id).first()
    margin = clip.movie.interval_ms // 2
    if movie is None or withheld_times(movie, start_ms - margin + 1, end_ms + margin):
        raise BadInput(f"Footage of {clip.movie.name} was flagged or deleted meanwhile. Start again.")
    parts = parts_over(movie, start_ms, end_ms)
    proxies: Iterator[io.BytesIO] = (proxy for _, proxy in read_parts(parts, start_ms, end_ms))
    with scratch_folder() as folder:
        write_clip(zip(parts, proxies, strict=True), start_ms, end_ms, folder / "clip.mp4", sound)
        with (folder / "clip.mp4").open("rb") as file:
            yield from chunks_of(file)
