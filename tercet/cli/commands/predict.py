from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from core.errors import BadInput
from tercet.cli import shared
from tercet.cli.commands.video_files import chosen_proposer
from tercet.cli.shared import say
from training.prediction.names import THRESHOLD, check_threshold

if TYPE_CHECKING:
    from detection.proposer import Proposer
    from linking.linker import Linker
    from training.actions.model import ActionModel

    Models = tuple[ActionModel, Callable[[], Proposer], Linker]


@click.command()
@click.argument("video", type=shared.FILE)
@click.option("--weights", type=shared.FILE, help="A model's .safetensors file. It needs no database.")
@click.option(
    "--run",
    type=click.IntRange(1, 2**63 - 1),
    metavar="RUN",
    help="[default: the best on the newest release]",
)
@shared.project
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="predictions",
    show_default=True,
    help="The folder to write in.",
)
@click.option(
    "--threshold",
    type=float,
    default=THRESHOLD,
    show_default=True,
    help="The least score of a label in a tube, and of a box that is drawn.",
)
@click.option("--no-video", is_flag=True, help="Write only the detections and tubes.")
def predict(
    video: Path, weights: Path | None, run: int | None, slug: str, out: Path, threshold: float, no_video: bool
) -> None:
    """Find who does what in a video.

    Writes AVA detections, tubes and a video with the boxes and labels drawn on, and prints their paths.
    """
    from movies.probing import probe
    from tercet.cli.progress import Progress

    if weights and run:
        raise BadInput("Give --weights or --run, not both.")
    check_threshold(threshold)
    probe(video)
    model, load_proposer, linker = _from_file(weights) if weights else _from_run(slug, run)

    from training.prediction.video_files import predict_file

    out.mkdir(parents=True, exist_ok=True)
    # Files take their names only once all are whole.
    with TemporaryDirectory(prefix=".unfinished-", dir=out) as folder:
        with Progress() as progress:
            summary = predict_file(
                video, Path(folder), model, load_proposer, linker, threshold, not no_video, progress.reached
            )
        paths = [file.replace(out / f"{video.stem}-{file.name}") for file in sorted(Path(folder).iterdir())]
    tubes = sum(total["tubes"] for total in summary.classes)
    say(f"Keyframes: {summary.keyframes:,}. Boxes: {summary.boxes:,}. Tubes: {tubes:,}.")
    for note in summary.notes:
        say(note)
    for path in paths:
        click.echo(click.format_filename(path))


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
