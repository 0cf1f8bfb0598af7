import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tercet import options
from tercet.options import SPLITS

if TYPE_CHECKING:
    import polars as pl

    from formats.annotations import Annotations


@click.command()
@click.argument("files", type=options.FILE, nargs=-1, metavar="[TRUTH] DETECTIONS")
@click.option("--project", "slug", help="Take the truth from this project, in place of TRUTH.")
@click.option("--release", "release_name", help="And from this release of it. Without it, as it stands.")
@click.option("--split", type=SPLITS, help="The project's split to score on. Default: val.")
@click.option(
    "--labels", type=options.FILE, metavar="MAP", help="Label map of the classes to score. Default: all."
)
@click.option("--exclude", type=options.FILE, help="Keyframes to leave out, as video_id,timestamp.")
@click.option("--video", is_flag=True, help="Also video-mAP, for which TRUTH needs person ids.")
@click.option("--actors", is_flag=True, help="Also the AP of finding people, whatever they do.")
@click.option("--intervals", is_flag=True, help="Also 95% confidence intervals, by resampling movies.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def command(
    files: tuple[Path, ...],
    slug: str | None,
    release_name: str | None,
    split: str | None,
    labels: Path | None,
    exclude: Path | None,
    video: bool,
    actors: bool,
    intervals: bool,
    as_json: bool,
) -> None:
    """Score DETECTIONS against TRUTH, both AVA CSV files, or against a project, as the AVA benchmark does."""
    from_project = bool(slug or release_name or split)
    if len(files) != 2 - from_project:
        raise click.UsageError("Give TRUTH and DETECTIONS, or only DETECTIONS with --project or --release.")

    from evaluation.metrics import evaluate
    from evaluation.plain_text import scores_text
    from formats.ava import read_ava, read_detections, read_exclusions
    from formats.vocabulary import read_vocabulary

    classes = {label.id: label.name for label in read_vocabulary(labels)} if labels else None
    excluded = read_exclusions(exclude) if exclude else None
    if from_project:
        detections = read_detections(files[0])
        truth, benchmark, not_asked = _project_truth(
            slug or "default", release_name, split or "val", detections
        )
        classes = benchmark if classes is None else classes
    else:
        truth, detections, not_asked = read_ava(files[0]), read_detections(files[1]), None
    result = evaluate(
        truth,
        detections,
        classes,
        excluded,
        not_asked=not_asked,
        video=video,
        actors=actors,
        intervals=intervals,
    )
    for note in result.notes:
        click.echo(note, err=True)
    click.echo(json.dumps(result.scores) if as_json else scores_text(result.scores))


def _project_truth(
    slug: str, release_name: str | None, split: str, detections: "Annotations"
) -> tuple["Annotations", dict[int, str], "pl.DataFrame"]:
    """With its benchmark classes, and where they were not asked. Says so if no detection can count."""
    from tercet.startup import open_database

    open_database()

    from evaluation.scoring import ground_truth, mismatch_in
    from projects.creating import project_named
    from releases.dataset import open_dataset
    from releases.freezing import release_named

    project = project_named(slug)
    with open_dataset(
        project, None if release_name is None else release_named(project, release_name)
    ) as dataset:
        truth = ground_truth(dataset, split)
        if cause := mismatch_in(dataset, truth, detections):
            click.echo(cause, err=True)
        return truth, dataset.benchmark_classes, dataset.unknown(split)
