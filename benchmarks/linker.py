"""Link F1 between keyframes one second apart, given true boxes: all cues, each left out, and IoU alone."""

import json

import click

from tests.support.link_scores import measure
from tests.support.tracks import read_sequences


@click.command(help=__doc__)
@click.option(
    "--offsets", type=click.IntRange(1, 10), default=1, help="Starts, spread over the first second."
)
@click.option(
    "--min-visibility", type=click.FloatRange(0, 1), default=0, help="Leave out people more hidden."
)
@click.option("--json", "as_json", is_flag=True)
def main(offsets: int, min_visibility: float, as_json: bool) -> None:
    result = measure(read_sequences(), offsets, min_visibility)
    if as_json:
        print(json.dumps(result))
        return
    print(f"{'':28}", *(f"{name:>12}" for name in result["true_links"]))
    print(f"{'true links':28}", *(f"{count:12}" for count in result["true_links"].values()))
    for name, row in result["f1"].items():
        print(f"{name:28}", *(f"{f1:12.3f}" for f1 in row.values()))
    print(f"{result['cpu_seconds_per_keyframe']:.2f} CPU s per keyframe, decoding included")


if __name__ == "__main__":
    main()
