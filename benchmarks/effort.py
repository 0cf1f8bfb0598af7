"""Keys and seconds of video that each preset costs, by simulation: python -m benchmarks.effort FILE"""

import json
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from random import Random

import click

from benchmarks.annotators import Tracklet
from core.errors import BadInput
from formats.ava import read_ava
from tests.support.harness import scratch_site

PRESETS = ("paper", "standard", "lean", "solo")
INTERVAL_MS = 1000


def read_tracklets(path: Path) -> list[Tracklet]:
    rows = read_ava(path).rows.drop_nulls(["action_id", "person_id"])
    if rows.is_empty():
        raise BadInput(f"{path.name} has no rows with both a label and a person id.")
    people: dict[tuple[str, int], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for video, person, time_ms, label in rows.select("video_id", "person_id", "time_ms", "action_id").rows():
        people[video, person][time_ms].add(label)
    tracklets = []
    for (video, person), labels in sorted(people.items()):
        for _, unbroken in groupby(enumerate(sorted(labels)), lambda pair: pair[1] - pair[0] * INTERVAL_MS):
            times = [time_ms for _, time_ms in unbroken]
            truth = tuple(frozenset(labels[time_ms]) for time_ms in times)
            tracklets.append(Tracklet(f"{video} {person} {times[0]}", truth))
    return tracklets


def sample(tracklets: list[Tracklet], boxes: int, seed: int) -> list[Tracklet]:
    """Evenly spaced in order of length, since the saving depends most on how long tracklets are."""
    ordered = sorted(Random(seed).sample(tracklets, len(tracklets)), key=lambda tracklet: len(tracklet.truth))
    step = max(sum(len(tracklet.truth) for tracklet in tracklets) / boxes, 1)
    count = max(round(len(tracklets) / step), 1)
    return [ordered[int((index + 0.5) * len(ordered) / count)] for index in range(count)]


def measure(path: Path, boxes: int, seed: int) -> dict[str, dict[str, float]]:
    tracklets = read_tracklets(path)
    frequencies = Counter(label for tracklet in tracklets for labels in tracklet.truth for label in labels)
    chosen = sample(tracklets, boxes, seed)
    with scratch_site():
        from benchmarks.replay import Replay

        return {preset: Replay(preset, chosen, frequencies, seed).run() for preset in PRESETS}


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--boxes", default=200, type=click.IntRange(1), help="About how many to sample.")
@click.option("--seed", default=0)
@click.option("--json", "as_json", is_flag=True)
def main(file: Path, boxes: int, seed: int, as_json: bool) -> None:
    try:
        results = measure(file, boxes, seed)
    except BadInput as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        return click.echo(json.dumps(results, indent=2))
    paper = results["paper"]
    click.echo(f"A simulation on {paper['boxes']} boxes. In brackets, the share of what paper costs.")
    click.echo(f"{'preset':10}{'keys per box':>16}{'video s per box':>18}{'precision':>11}{'recall':>8}")
    for preset, figures in results.items():
        keys, video = (
            f"{figures[name]:.2f} ({figures[name] / paper[name]:.2f})"
            for name in ("keystrokes_per_box", "video_seconds_per_box")
        )
        click.echo(f"{preset:10}{keys:>16}{video:>18}{figures['precision']:11.3f}{figures['recall']:8.3f}")
    return None


if __name__ == "__main__":
    main()
