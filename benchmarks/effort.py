"""What each preset costs in keys and video, and how good its labels are: python -m benchmarks.effort FILE

Simulated people label the tracklets of FILE, an AVA CSV, with the mistakes and timing of three real raters.
"""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from random import Random

import click

from benchmarks.annotators import INTERVAL_MS, OPEN_FIELD, Tracklet
from benchmarks.raters import Raters
from core.errors import BadInput
from formats.ava import read_ava
from tests.support.harness import scratch_site

PRESETS = ("paper", "standard", "lean", "solo")
# By JSON key, a heading and a format.
COSTS = {
    "keystrokes_per_box": ("keys", ".2f"),
    "video_seconds_per_box": ("video s", ".2f"),
    "third_vote_share": ("third vote", ".1%"),
    "reviewed_share": ("reviewed", ".1%"),
}
QUALITY = {"precision": ("precision", ".3f"), "recall": ("recall", ".3f"), "f1": ("F1", ".3f")}
CHECKING = {
    "keys_per_right_keyframe": ("keys", ".2f"),
    "keys_per_keyframe": ("keys, any", ".2f"),
    "screens_per_keyframe": ("screens, any", ".2f"),
    "seconds_per_keyframe": ("seconds, any", ".2f"),
    "mistakes": ("mistakes", "d"),
    "share_at_a_stop": ("at a stop", ".1%"),
    "share_in_plain_view": ("plain view", ".1%"),
    "share_in_a_close_up": ("close-up", ".1%"),
}


def read_tracklets(path: Path) -> tuple[list[Tracklet], int]:
    """And how many people are usually in view, where anyone is."""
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
    return tracklets, round(sum(map(len, people.values())) / rows.n_unique(["video_id", "time_ms"]))


def sample(tracklets: list[Tracklet], boxes: int, seed: int) -> list[Tracklet]:
    """Evenly spaced in order of length, since the saving depends most on how long tracklets are."""
    ordered = sorted(Random(seed).sample(tracklets, len(tracklets)), key=lambda tracklet: len(tracklet.truth))
    step = max(sum(len(tracklet.truth) for tracklet in tracklets) / boxes, 1)
    count = max(round(len(tracklets) / step), 1)
    chosen = [ordered[int((index + 0.5) * len(ordered) / count)] for index in range(count)]
    return [replace(one, number=number) for number, one in enumerate(Random(seed).sample(chosen, count))]


def measure(
    path: Path,
    boxes: int,
    seed: int,
    presets: list[str],
    sway: float,
    raters_path: Path | None,
    tracks: Path | None,
) -> dict[str, dict]:
    tracklets, crowd = read_tracklets(path)
    frequencies = Counter(label for tracklet in tracklets for labels in tracklet.truth for label in labels)
    chosen = sample(tracklets, boxes, seed)
    raters = Raters.read(raters_path) if raters_path else None
    habits, agreement = (raters.habits(), raters.agreement(seed)) if raters else (OPEN_FIELD, {})
    if tracks and not (tracks / "tracks").is_dir():
        raise BadInput(f"--tracks takes the folder that holds tracks/, and {tracks} does not.")
    results = {}
    with scratch_site():
        from benchmarks.presets import replay_raters, simulate

        for preset in presets:
            results[preset] = simulate(preset, chosen, crowd, frequencies, habits, sway, seed)
            if raters:
                results[preset]["raters"] = replay_raters(preset, raters, boxes, seed) | agreement
        if tracks:
            from benchmarks import box_checking

            for preset, figures in box_checking.measure(tracks, presets).items():
                results[preset]["tracks"] = figures
    return results


def print_table(rows: dict[str, dict], columns: dict[str, tuple[str, str]]) -> None:
    width = max(map(len, rows))
    click.echo(" " * width + "".join(f"{heading:>13}" for heading, _ in columns.values()))
    for name, figures in rows.items():
        click.echo(
            f"{name:{width}}" + "".join(f"{figures[key]:13{form}}" for key, (_, form) in columns.items())
        )


def print_results(results: dict[str, dict]) -> None:
    first = next(iter(results.values()))
    click.echo(f"Simulated people on {first['boxes']} boxes. Costs are for each box.")
    print_table(results, COSTS | QUALITY)
    stages = {
        f"{preset} {stage}": cost
        for preset, figures in results.items()
        for stage, cost in figures["stages"].items()
        if cost["tasks_per_box"]
    }
    print_table(stages, {key: COSTS[key] for key in ("keystrokes_per_box", "video_seconds_per_box")})
    if raters := first.get("raters"):
        click.echo(f"\nThe raters themselves, on {raters['boxes']} keyframes of whole scenes.")
        rows = {preset: figures["raters"] for preset, figures in results.items()}
        print_table(rows, COSTS | {"f1_with_majority": ("F1, majority", ".3f")})
        low, high = raters["f1_of_majority_with_another_rater"]
        click.echo(
            f"Another rater agrees with one of them at F1 {raters['f1_between_raters']:.3f} "
            f"({raters['f1_between_simulated']:.3f} between simulated people), "
            f"and would with their majority at {low:.3f} to {high:.3f}.\n"
            f"Two differ on {raters['two_differ_share']:.1%} of keyframes, "
            f"and on {raters['moved_edge_share']:.1%} only by a moved edge. "
            f"All three differ on {raters['three_differ_share']:.1%}."
        )
    if "tracks" in first:
        click.echo(
            "\nChecking the real proposer's boxes: keys for a right keyframe, and costs for any keyframe."
        )
        checked = {
            f"{preset} {name}": row
            for preset, figures in results.items()
            for name, row in figures["tracks"].items()
        }
        print_table(checked, CHECKING)


FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("file", type=FILE)
@click.option("--boxes", default=200, type=click.IntRange(1), help="About how many to sample.")
@click.option("--seed", default=0)
@click.option("--preset", "presets", multiple=True, type=click.Choice(PRESETS), help="Only these.")
@click.option("--sway", default=0.5, type=click.FloatRange(0, 1), help="How often a verifier goes along.")
@click.option("--raters", type=FILE, help="Three raters' spans, to take mistakes from and to replay.")
@click.option("--tracks", type=FOLDER, help="The folder that holds tracks/, to check real boxes too.")
@click.option("--json", "as_json", is_flag=True)
def main(
    file: Path,
    boxes: int,
    seed: int,
    presets: tuple[str, ...],
    sway: float,
    raters: Path | None,
    tracks: Path | None,
    as_json: bool,
) -> None:
    try:
        results = measure(
            file, boxes, seed, [p for p in PRESETS if p in (presets or PRESETS)], sway, raters, tracks
        )
    except BadInput as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        click.echo(json.dumps(results, indent=2))
    else:
        print_results(results)


if __name__ == "__main__":
    main()
