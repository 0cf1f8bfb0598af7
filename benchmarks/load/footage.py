"""Stills and clips for the movie that is being labelled."""

from dataclasses import replace
from pathlib import Path

import click
from django.db import transaction

from movies.cutting import CutPlan, cut
from movies.models import Movie, Part
from movies.parts import write_part, write_still
from movies.plans import PART_MS
from tests.support.videos import make_video


@transaction.atomic
def add_footage(movie: Movie, video: Path | None, folder: Path) -> None:
    """Cuts the video's first ten seconds as any movie's, and repeats them to the movie's end."""
    video = video or make_video(folder / "footage.mp4", 12, fps=25, size=(1280, 720), sound=True)
    first = next(cut(video, CutPlan(movie.interval_ms, movie.segment_ms)))
    if first.end_ms < PART_MS:
        raise click.ClickException("The footage must last at least ten seconds.")
    movie.parts.all().delete()
    for index, start_ms in enumerate(range(0, movie.cut_to_ms, PART_MS)):
        write_part(movie, replace(first, index=index, stills=[]))
        Part.objects.create(movie=movie, index=index, start_ms=start_ms, end_ms=start_ms + PART_MS)
    for number, time_ms in enumerate(movie.keyframes.values_list("time_ms", flat=True)):
        write_still(movie, replace(first.stills[number % len(first.stills)], time_ms=time_ms))
