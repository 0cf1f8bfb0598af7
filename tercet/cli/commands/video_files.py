"""The commands that work on one video, with no site."""

import csv
import os
import sys
from collections import defaultdict
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from movies.windows import parse_window
from tercet.cli import shared
from tercet.cli.shared import say

if TYPE_CHECKING:
    from detection.proposer import Proposer

HEADER = ["video_id", "timestamp", "x1", "y1", "x2", "y2", "score", "person_id"]


@click.command()
@click.argument("video", type=shared.FILE)
@click.option("--boxes", type=shared.FILE, metavar="CSV", help="Link these boxes, and propose none.")
@shared.interval
@click.option("--subject", default="person", show_default=True, help="The class that the proposer looks for.")
def track(video: Path, boxes: Path | None, interval: float, subject: str) -> None:
    """Propose and link people, and print their boxes and ids as CSV."""
    from linking.box_files import read_boxes
    from movies.decoding import frames
    from movies.probing import probe

    interval_ms = round(interval * 1000)
    duration_ms = probe(video).duration_ms
    given = read_boxes(boxes, video, duration_ms) if boxes else None

    # Torch takes seconds to import, and bad input should not wait for it.
    from linking import tracker
    from linking.linker import load_linker

    if given:
        video_id, total = given.video_id, len(given.people)
        sightings = tracker.given(video, given.people)
        for note in given.notes(interval_ms):
            say(note)
    else:
        video_id, total = video.stem, -(-(duration_ms or 0) // interval_ms)
        sightings = tracker.proposed(video, interval_ms, chosen_proposer(subject))
    identified = tracker.identify(partial(frames, video), sightings, load_linker(), interval_ms)

    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(HEADER)
    for sighting, person_ids in shared.bar(identified, total=total, unit="keyframe"):
        timestamp = f"{sighting.still.time_ms / 1000:.10g}"
        for person, person_id in zip(sighting.people.tolist(), person_ids, strict=True):
            output.writerow([video_id, timestamp, *person, person_id])


def chosen_proposer(subject: str) -> "Proposer":
    from detection.proposer import load_default, load_proposer

    if name := os.environ.get("TERCET_PROPOSER"):
        return load_proposer(name, subject)
    proposer, note = load_default(subject)
    if note:
        say(note)
    return proposer


@click.command()
@click.argument("video", type=shared.FILE)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@shared.interval
@click.option("--window", metavar="15:00-30:00", help="Only keyframes whose 3-second segment fits in this.")
def keyframes(video: Path, folder: Path, interval: float, window: str | None) -> None:
    """Write the stills that annotators would see: 0000.jpg, 0001.jpg, … by second."""
    from tempfile import TemporaryDirectory

    from movies.cutting import CutPlan, stills
    from movies.probing import probe

    plan = CutPlan(interval_ms=round(interval * 1000), window=parse_window(window) if window else None)
    duration_ms = probe(video).duration_ms
    expected = len(plan.keyframes(0, duration_ms)) if duration_ms else None
    folder.mkdir(parents=True, exist_ok=True)
    names: dict[Path, list[str]] = defaultdict(list)
    # A file can fail late, and must not leave a set of stills that looks complete.
    with TemporaryDirectory(dir=folder, prefix=".") as staging:
        for still in shared.bar(stills(video, plan), total=expected, unit="keyframe"):
            name = _file_name(still.time_ms, plan.interval_ms)
            Path(staging, name).write_bytes(still.jpeg)
            names[folder / "damaged" if still.damaged else folder].append(name)
        for target, written in names.items():
            target.mkdir(exist_ok=True)
            for name in written:
                Path(staging, name).replace(target / name)
            say(f"Wrote {len(written)} keyframe{'s' * (len(written) != 1)} to {target}")


def _file_name(time_ms: int, interval_ms: int) -> str:
    seconds, fraction = divmod(time_ms, 1000)
    return f"{seconds:04}.{fraction:03}.jpg" if interval_ms % 1000 else f"{seconds:04}.jpg"
