"""How little people must label with the assistant, by simulation: python -m benchmarks.assist FOLDER

FOLDER holds videos and a segments.csv with the columns movie, start, end and label. A simulated annotator
answers from it without mistakes, through the real queue and the real model, in a whole-scene project.
"""

import csv
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from core.errors import BadInput
from formats.video_ids import VIDEO_SUFFIX
from tests.support.harness import scratch_site

# Start and end in ms, and a label's name.
Spans = list[tuple[int, int, str]]


def read_folder(folder: Path) -> dict[Path, Spans]:
    videos = {path.stem: path for path in sorted(folder.iterdir()) if VIDEO_SUFFIX.fullmatch(path.suffix)}
    videos |= {path.name: path for path in videos.values()}
    spans = defaultdict(list)
    try:
        with (folder / "segments.csv").open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                start, end = (round(1000 * float(row[name])) for name in ("start", "end"))
                spans[row["movie"]].append((start, end, row["label"]))
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise BadInput(f"{folder} needs a segments.csv of movie, start, end and label: {error!r}") from error
    if missing := sorted(spans.keys() - videos.keys()):
        raise BadInput(f"segments.csv names {missing[0]}, and {folder} has no such video.")
    if not spans:
        raise BadInput("segments.csv has no rows.")
    return {videos[movie]: own for movie, own in spans.items()}


def measure(folder: Path, seeds: int) -> dict[str, object]:
    spans = read_folder(folder)
    with scratch_site():
        from benchmarks.assisted_project import AssistedProject

        click.echo(f"Cutting and describing {len(spans)} movies.", err=True)
        project, assisted, at_random = AssistedProject(spans), [], []
        for seed in range(seeds):
            assisted.append(project.run(seed))
            at_random.append(project.run(seed, at_random=True))
            click.echo(
                f"Seed {seed}: {assisted[-1].share:.3f}, at random {at_random[-1].share:.3f}.", err=True
            )
    held = {kind: [one for run in assisted for one in run.held[kind]] for kind in assisted[0].held}
    stated = [one for each in held.values() for one in each]
    return {
        "share_for_90": fmean(run.share for run in assisted),
        "share_for_90_at_random": fmean(run.share for run in at_random),
        "watched_for_90": fmean(run.watched for run in assisted),
        "macro_f1_at_90": fmean(run.macro_f1 for run in assisted),
        "intervals_covering": fmean(stated) if stated else None,
        "intervals_stated": len(stated),
        **{f"{kind}_intervals_covering": fmean(each) if each else None for kind, each in held.items()},
        "macro_f1_at_90_at_random": fmean(run.macro_f1 for run in at_random),
        "shares_for_90": [run.share for run in assisted],
        "keyframes": len(project.truth),
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=3, type=click.IntRange(1))
@click.option("--json", "as_json", is_flag=True)
def main(folder: Path, seeds: int, as_json: bool) -> None:
    try:
        results = measure(folder, seeds)
    except BadInput as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        return click.echo(json.dumps(results, indent=2))
    for name, value in results.items():
        click.echo(f"{name:32}{f'{value:.3f}' if isinstance(value, float) else value}")
    return None


if __name__ == "__main__":
    main()
