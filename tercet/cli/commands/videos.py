"""The commands that work on one video file."""

import csv
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

import click

from core.errors import BadInput
from movies.windows import parse_window
from tercet.cli import shared
from tercet.cli.shared import say
from training.prediction.names import DETECTIONS, THRESHOLD, VIDEO, check_threshold

if TYPE_CHECKING:
    from detection.proposer import Proposer
    from linking.linker import Linker
    from training.actions.model import ActionModel

    Models = tuple[ActionModel, Callable[[], Proposer], Linker]


HEADER = ["video_id", "timestamp", "x1", "y1", "x2", "y2", "score", "person_id"]
FOLDER = click.Path(file_okay=False, path_type=Path)
SUBJECT_HELP = "What the proposer looks for, such as cow or “computer mouse”."


@click.command()
@click.argument("video", type=shared.FILE)
@click.option("--boxes", type=shared.FILE, metavar="CSV", help="Link these boxes, and propose none.")
@shared.interval
@click.option("--subject", default="person", show_default=True, help=SUBJECT_HELP)
def track(video: Path, boxes: Path | None, interval: float, subject: str) -> None:
    """Find and follow people, or another subject, and print their boxes and ids as CSV."""
    from linking.box_files import read_boxes
    from movies.decoding import frames
    from movies.probing import probe

    interval_ms = round(interval * 1000)
    duration_ms = probe(video).duration_ms
    given = read_boxes(boxes, video, duration_ms) if boxes else None
    if not given:
        _check_subject(subject)

    # Torch takes seconds to import, and bad input should not wait for it.
    from linking import tracker
    from linking.linker import load_linker

    if given:
        video_id, total = given.video_id, len(given.people)
        sightings = tracker.given(video, given.people)
        say(*given.notes(interval_ms))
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


def _check_subject(subject: str) -> None:
    from detection.known_subjects import check_subject, meaning

    name = os.environ.get("TERCET_PROPOSER", "")
    if check_subject(name, subject) not in (None, subject):
        say(meaning(name, subject))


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
@click.argument("folder", metavar="DIR", type=FOLDER)
@shared.interval
@click.option("--window", metavar="15:00-30:00", help="Only keyframes whose 3-second segment fits in this.")
def keyframes(video: Path, folder: Path, interval: float, window: str | None) -> None:
    """Write the stills that annotators would see: 0000.jpg, 0001.jpg, … by second."""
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


@click.command()
@click.argument(
    "paths", metavar="VIDEO...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--weights", type=shared.FILE, help="A model's .safetensors file. It needs no database.")
@click.option("--run", type=shared.RUN, metavar="RUN", help="[default: the best on the newest release]")
@shared.project
@click.option("--out", type=FOLDER, default="predictions", show_default=True, help="The folder to write in.")
@click.option(
    "--threshold",
    type=float,
    default=THRESHOLD,
    show_default=True,
    help="The least score of a label in a tube, and of a box that is drawn.",
)
@click.option("--subject", help=f"{SUBJECT_HELP} By default, what the model was trained on.")
@click.option("--no-video", is_flag=True, help="Write only the detections and tubes.")
def predict(
    paths: tuple[Path, ...],
    weights: Path | None,
    run: int | None,
    slug: str,
    out: Path,
    threshold: float,
    subject: str | None,
    no_video: bool,
) -> None:
    """Find who does what in videos, or in folders of them.

    Writes AVA detections, tubes and a video with the boxes and labels drawn on, and prints their paths.
    """
    from tercet.cli.progress import Progress

    if weights and run:
        raise BadInput("Give --weights or --run, not both.")
    check_threshold(threshold)
    if subject:
        _check_subject(subject)
    targets = _targets(paths, out)
    model, load_proposer, linker = _from_file(weights) if weights else _from_run(slug, run)
    load_proposer = cache(partial(chosen_proposer, subject) if subject else load_proposer)

    from training.prediction.video_files import predict_file

    faults = []
    for number, (video, target) in enumerate(targets.items(), 1):
        if len(targets) > 1:
            say(f"{video} ({number} of {len(targets)})")
        target.mkdir(parents=True, exist_ok=True)
        # Files take their names only once all are whole.
        with TemporaryDirectory(prefix=".unfinished-", dir=target) as folder:
            try:
                with Progress() as progress:
                    summary = predict_file(
                        video,
                        Path(folder),
                        model,
                        load_proposer,
                        linker,
                        threshold,
                        not no_video,
                        progress.reached,
                    )
            except BadInput as error:  # damage may show only late, and must not cost the other videos
                faults.append(f"{video}: {error}")
                continue
            files = sorted(Path(folder).iterdir())
            written = [file.replace(target / f"{video.stem}-{file.name}") for file in files]
        tubes = sum(total["tubes"] for total in summary.classes)
        say(f"Keyframes: {summary.keyframes:,}. Boxes: {summary.boxes:,}. Tubes: {tubes:,}.")
        say(*summary.notes)
        for path in written:
            click.echo(click.format_filename(path))
    if faults:
        raise BadInput("\n".join(faults))


def _targets(paths: Iterable[Path], out: Path) -> dict[Path, Path]:
    """Each video, and the folder for its files: a folder's subfolders are repeated under `out`."""
    from movies.video_paths import examine, video_files

    targets: dict[Path, Path] = {}
    named: dict[str, Path] = {}
    for path in paths:
        for video in video_files([path], say):
            if video != path and _was_drawn(video):
                continue
            target = out if video == path else out / video.parent.relative_to(path)
            first = named.setdefault(str(target / video.stem).casefold(), video)
            if not first.samefile(video):
                raise BadInput(f"{first} and {video} would be written under one name. Predict on them apart.")
            examine(video)
            targets[first] = target
    if not targets:
        raise BadInput("The only videos there are those that an earlier prediction drew.")
    return targets


def _was_drawn(video: Path) -> bool:
    stem = video.name.removesuffix(f"-{VIDEO}")
    return stem != video.name and video.with_name(f"{stem}-{DETECTIONS}").exists()


def _from_file(weights: Path) -> "Models":
    from safetensors import SafetensorError, safe_open

    try:  # reading only the header, before the seconds that torch takes to import
        with safe_open(weights, "numpy") as file:
            is_ours = "tercet" in (file.metadata() or {})
    except SafetensorError:
        is_ours = False
    if not is_ours:
        raise BadInput(
            f"{weights.name} is not an action model's .safetensors file. Download one from a run's page."
        )

    from linking.linker import load_linker
    from training.actions.weights import load_model

    model = load_model(weights.read_bytes())
    return model, partial(chosen_proposer, model.spec.subject), load_linker()


def _from_run(slug: str, number: int | None) -> "Models":
    project = shared.open_project(slug)

    from detection.proposals import proposer_of
    from linking.stored_links import stored_linker
    from training.runs.states import best_run, run_numbered

    number = number or best_run(project)
    if number is None:
        raise BadInput(f"{project} has no trained model yet. Use tercet train, or give --weights FILE.")
    run = run_numbered(project, number)
    if not run.weights:
        raise BadInput(f"Run {run.pk} has not finished, so there is no model to predict with.")

    from training.actions.stored import stored_model

    say(f"Using the {run}.")
    return stored_model(run.weights), partial(proposer_of, project), stored_linker(project.linker_weights)
