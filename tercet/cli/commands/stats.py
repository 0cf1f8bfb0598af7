import json
from pathlib import Path

import click

from tercet.cli import options


@click.command()
@click.argument("truth", type=options.FILE)
@click.option("--labels", type=options.FILE, metavar="MAP", help="Label map that names the classes.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with whole distributions, in place of tables."
)
def command(truth: Path, labels: Path | None, as_json: bool) -> None:
    """Describe TRUTH, an AVA CSV file: class and box sizes, tracklets, and actions that go together."""
    from evaluation.plain_text import statistics_text
    from evaluation.statistics import describe
    from evaluation.truth import truth_in_file
    from formats.label_lists import class_names

    annotations = truth_in_file(truth)
    if annotations.rows.is_empty() and annotations.empty_keyframes.is_empty():
        raise click.ClickException(f"{truth.name} has no rows.")
    for note in annotations.notes:
        click.echo(note, err=True)
    statistics = describe(annotations, class_names(labels, annotations.rows["action_id"]) if labels else None)
    click.echo(json.dumps(statistics) if as_json else statistics_text(statistics))
