import json
from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("truth", type=FILE)
@click.argument("detections", type=FILE)
@click.option("--labels", type=FILE, metavar="MAP", help="Label map of the classes to score. Default: all.")
@click.option("--exclude", type=FILE, help="Keyframes to leave out, as video_id,timestamp.")
@click.option("--video", is_flag=True, help="Also video-mAP, for which TRUTH needs person ids.")
@click.option("--actors", is_flag=True, help="Also the AP of finding people, whatever they do.")
@click.option("--intervals", is_flag=True, help="Also 95% confidence intervals, by resampling movies.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def command(
    truth: Path,
    detections: Path,
    labels: Path | None,
    exclude: Path | None,
    video: bool,
    actors: bool,
    intervals: bool,
    as_json: bool,
) -> None:
    """Score DETECTIONS against TRUTH, both AVA CSV files, as the AVA benchmark does."""
    from evaluation.metrics import evaluate
    from evaluation.plain_text import scores_text
    from formats.ava import read_ava, read_detections, read_exclusions
    from formats.vocabulary import read_vocabulary

    classes = {label.id: label.name for label in read_vocabulary(labels)} if labels else None
    excluded = read_exclusions(exclude) if exclude else None
    result = evaluate(
        read_ava(truth),
        read_detections(detections),
        classes,
        excluded,
        video=video,
        actors=actors,
        intervals=intervals,
    )
    for note in result.notes:
        click.echo(note, err=True)
    click.echo(json.dumps(result.scores) if as_json else scores_text(result.scores))
