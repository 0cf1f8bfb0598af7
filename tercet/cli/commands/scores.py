"""The commands that score and describe labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tercet.cli import shared
from tercet.cli.shared import say

if TYPE_CHECKING:
    import polars as pl

    from evaluation.truth import GroundTruth


@click.command()
@click.argument("files", type=shared.FILE, nargs=-1, metavar="[TRUTH] DETECTIONS")
@click.option("--project", "slug", help="Take the truth from this project, in place of TRUTH.")
@click.option("--release", "release_name", help="And from this release of it. Without it, as it stands.")
@click.option("--split", type=shared.SPLITS, help="The project's split to score on. Default: val.")
@click.option(
    "--labels", type=shared.FILE, metavar="MAP", help="Label map of the classes to score. Default: all."
)
@click.option("--exclude", type=shared.FILE, help="Keyframes to leave out, as video_id,timestamp.")
@click.option("--video", is_flag=True, help="Also video-mAP, for which TRUTH needs person ids.")
@click.option("--actors", is_flag=True, help="Also the AP of finding the actors, whatever they do.")
@click.option("--intervals", is_flag=True, help="Also 95% confidence intervals, by resampling movies.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def evaluate(
    files: tuple[Path, ...],
    slug: str | None,
    release_name: str | None,
    split: str | None,
    labels: Path | None,
    exclude: Path | None,
    as_json: bool,
    **measures: bool,
) -> None:
    """Score DETECTIONS against TRUTH, both AVA CSV files, or against a project, as the AVA benchmark does."""
    from_project = bool(slug or release_name or split)
    if len(files) != 2 - from_project:
        raise click.UsageError("Give TRUTH and DETECTIONS, or only DETECTIONS with --project or --release.")

    from evaluation.metrics import evaluate
    from evaluation.plain_text import scores_text
    from evaluation.truth import truth_in_file
    from formats.ava import check_scorable, detection_batches, read_exclusions
    from formats.label_lists import class_names

    check_scorable(files[-1])
    if from_project:
        truth, classes, not_asked = _project_truth(slug or "default", release_name, split or "val")
    else:
        truth, classes, not_asked = truth_in_file(files[0]), None, None
    if labels:
        classes = class_names(labels, truth.rows["action_id"])
    excluded = read_exclusions(exclude) if exclude else None
    result = evaluate(truth, detection_batches(files[-1]), classes, excluded, not_asked=not_asked, **measures)
    say(*filter(None, [result.mismatch, *result.notes]))
    click.echo(json.dumps(result.scores) if as_json else scores_text(result.scores))


def _project_truth(
    slug: str, release_name: str | None, split: str
) -> tuple["GroundTruth", dict[int, str], "pl.DataFrame"]:
    """With its benchmark classes, and where they were not asked."""
    project = shared.open_project(slug)

    from evaluation.stored_scores import ground_truth
    from releases.dataset import open_dataset
    from releases.freeze import version_named

    with open_dataset(project, version_named(project, release_name)) as dataset:
        return ground_truth(dataset, split), dataset.benchmark_classes, dataset.unknown(split)


@click.command()
@click.argument("truth", type=shared.FILE)
@click.option("--labels", type=shared.FILE, metavar="MAP", help="Label map that names the classes.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with whole distributions, in place of tables."
)
def stats(truth: Path, labels: Path | None, as_json: bool) -> None:
    """Describe TRUTH, an AVA CSV file: class and box sizes, tracklets, and actions that go together."""
    from evaluation.plain_text import statistics_text
    from evaluation.statistics import describe
    from evaluation.truth import truth_in_file
    from formats.label_lists import class_names

    annotations = truth_in_file(truth)
    if annotations.rows.is_empty() and annotations.empty_keyframes.is_empty():
        raise click.ClickException(f"{truth.name} has no rows.")
    say(*annotations.notes)
    statistics = describe(annotations, class_names(labels, annotations.rows["action_id"]) if labels else None)
    click.echo(json.dumps(statistics) if as_json else statistics_text(statistics))
