import csv
import os
import sys
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from tercet.cli import options

if TYPE_CHECKING:
    from detection.proposer import Proposer

HEADER = ["video_id", "timestamp", "x1", "y1", "x2", "y2", "score", "person_id"]


@click.command()
@click.argument("video", type=options.FILE)
@click.option("--boxes", type=options.FILE, metavar="CSV", help="Link these boxes, and propose none.")
@options.interval
@click.option("--subject", default="person", show_default=True, help="The class that the proposer looks for.")
def command(video: Path, boxes: Path | None, interval: float, subject: str) -> None:
    """Propose and link people, and print their boxes and ids as CSV."""
    from tqdm import tqdm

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
            click.echo(note, err=True)
    else:
        video_id, total = video.stem, -(-(duration_ms or 0) // interval_ms)
        sightings = tracker.proposed(video, interval_ms, chosen_proposer(subject))
    identified = tracker.identify(partial(frames, video), sightings, load_linker(), interval_ms)

    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(HEADER)
    for sighting, person_ids in tqdm(identified, total=total, unit="keyframe", disable=None, leave=False):
        timestamp = f"{sighting.still.time_ms / 1000:.10g}"
        for person, person_id in zip(sighting.people.tolist(), person_ids, strict=True):
            output.writerow([video_id, timestamp, *person, person_id])


def chosen_proposer(subject: str) -> "Proposer":
    from detection.proposer import load_default, load_proposer

    if name := os.environ.get("TERCET_PROPOSER"):
        return load_proposer(name, subject)
    proposer, note = load_default(subject)
    if note:
        click.echo(note, err=True)
    return proposer
