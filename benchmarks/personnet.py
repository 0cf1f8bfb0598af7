"""Trains PersonNet on the first two thirds of each sequence, and scores it on the rest."""

import json

import click

from linking.linker import Linker, load_linker
from movies.cutting import CutPlan, cut
from tests.support.link_scores import true_pairs
from tests.support.tracks import read_sequences
from training.personnet.loop import KnownPair, learn, link_f1, pair_accuracy


@click.command(help=__doc__)
@click.option("--steps", type=click.IntRange(1), default=500, show_default=True)
@click.option("--json", "as_json", is_flag=True)
def main(steps: int, as_json: bool) -> None:
    lessons, tests = [], []
    for sequence in read_sequences():
        parts = list(cut(sequence.video, CutPlan()))
        pairs = [KnownPair.of(*pair) for pair in true_pairs(sequence, parts, offset=0, min_visibility=0)]
        boundary = 2 * len(pairs) // 3
        lessons += pairs[:boundary]
        tests += pairs[boundary + 1 :]  # so that no keyframe is on both sides
    linkers = {"untrained": load_linker(), "trained": Linker(learn(lessons, steps, 0, lambda share: None))}
    results = {
        "links_learned_from": sum(int(pair.same.sum()) for pair in lessons),
        "links_held_out": sum(int(pair.same.sum()) for pair in tests),
    } | {
        name: {"pair_accuracy": pair_accuracy(linker.network, tests), "link_f1": link_f1(linker, tests)}
        for name, linker in linkers.items()
    }
    print(json.dumps(results, indent=None if as_json else 2))


if __name__ == "__main__":
    main()
