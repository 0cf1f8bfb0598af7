"""Whether the assistant's intervals are honest, on generated features: python -m benchmarks.assist_intervals

The real model learns from the stretches that it chooses, and random checks are drawn along the way. A figure
is the share of 95% intervals that held the truth about the model as it was when the checks ended.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import click
import numpy as np

from assistant import agreement
from assistant.correction import Part, corrected, drift
from assistant.scoring import Score, Times
from tests.support.generated_rows import generated_rows
from training.assistant.chooser import choose
from training.assistant.learner import UNKNOWN, Group, learn

# How much noise hides each state's look.
MODELS = {"good": 3.5, "poor": 12.0}
SHARES = (0.55, 0.25, 0.15, 0.05)
LABELS = range(len(SHARES))
KEYFRAMES, LENGTH, SEGMENT_MS = 4000, 4, 3000
FITS, STRETCHES_A_FIT, CHECKS_A_FIT = 10, 24, 6


@dataclass(frozen=True)
class Moment:
    """After one fit, for each keyframe: its true label, the one given, and whether the model gave it."""

    truth: np.ndarray
    given: np.ndarray
    free: np.ndarray

    def score(self, kept: np.ndarray) -> Score:
        ours, theirs = self.given[kept], self.truth[kept]
        counts = [
            np.bincount(labels, minlength=len(SHARES)) for labels in (ours[ours == theirs], ours, theirs)
        ]
        labels = {label: Times(*map(float, times)) for label, times in enumerate(zip(*counts, strict=True))}
        return Score(len(ours), len(ours), float(counts[0].sum()), labels)

    def shares(self, label: int) -> tuple[float, float]:
        return float((self.given == label).mean()), float(self.free.mean())


def learning(noise: float, seed: int) -> list[Moment]:
    rows, truth = generated_rows(1, KEYFRAMES, SHARES, noise, seed=seed)
    answers, groups = np.full((KEYFRAMES, len(SHARES)), UNKNOWN, np.int8), [Group(list(LABELS), True, 1)]
    free, opinion, moments = np.ones(KEYFRAMES, bool), learn(rows, answers, groups), []
    for _ in range(FITS):
        for stretch in choose(rows, answers, opinion, free, STRETCHES_A_FIT * LENGTH, SEGMENT_MS, seed):
            asked = slice(stretch.start_ms // 1000, stretch.end_ms // 1000)
            answers[asked], free[asked] = np.eye(len(SHARES))[truth[asked]], False
        opinion = learn(rows, answers, groups)
        moments.append(Moment(truth, opinion.labels.argmax(1), free.copy()))
    return moments


def one_draw(moments: Sequence[Moment], rng: np.random.Generator) -> dict[str, list[float]]:
    checks: list[tuple[Moment, Score]] = []
    ever_flattered = {agreement.wilson: False, agreement.whenever_stopped: False}
    for moment in moments:
        rest, cells = moment.score(moment.free), np.unique(np.flatnonzero(moment.free) // LENGTH)
        for cell in rng.choice(cells, CHECKS_A_FIT, replace=False):
            kept = np.arange(cell * LENGTH, (cell + 1) * LENGTH)
            checks.append((moment, moment.score(kept[moment.free[kept]])))
            scores = [score for _, score in agreement.recent(checks)]
            # The worst user stops at the first look at which the interval claims too much.
            for bounds in ever_flattered:
                figure = agreement.overall(scores, bounds)
                ever_flattered[bounds] |= bool(figure and figure.low > rest.agreed / rest.compared)

    found: dict[str, list[float]] = defaultdict(list)
    found["agreement"] = [rest.agreed / rest.compared]
    found["overall"] = [figure.holds(found["agreement"][0])] if (figure := agreement.overall(scores)) else []
    found["worst_stop"] = [not ever_flattered[agreement.whenever_stopped]]
    found["worst_stop_unallowed_for"] = [not ever_flattered[agreement.wilson]]
    for label in LABELS:
        both, model, people = rest.of(label)
        if figure := agreement.for_label(scores, label):
            found["labels"].append(figure.holds(2 * both / (model + people)))
        total, true = (moment.given == label).sum(), (moment.truth == label).sum()
        then = [earlier.shares(label) for earlier, _ in agreement.recent(checks)]
        shift = KEYFRAMES * drift(scores, label, then, moment.shares(label))
        budget = corrected([Part(total, total - model, rest.footage, rest.footage, scores, shift)], label)
        assert budget
        found["budgets"].append(budget.holds(true))
        if label == 0:
            found["bias_before"], found["bias_after"] = (
                [(total - true) / KEYFRAMES],
                [(budget.value - true) / KEYFRAMES],
            )
    return found


def means(draws: Iterable[dict[str, list[float]]]) -> dict[str, float]:
    """`agreement` is the model's true one. The biases are in the commonest label's share of all time."""
    found = defaultdict(list)
    for draw in draws:
        for name, values in draw.items():
            found[name] += values
    return {name: float(np.mean(values)) for name, values in found.items()}


@click.command(help=__doc__)
@click.option("--draws", default=200, type=click.IntRange(1), help="Each has features and checks of its own.")
@click.option("--json", "as_json", is_flag=True)
def main(draws: int, as_json: bool) -> None:
    results = {
        name: means(one_draw(learning(noise, seed), np.random.default_rng(seed)) for seed in range(draws))
        for name, noise in MODELS.items()
    }
    if as_json:
        return click.echo(json.dumps(results, indent=2))
    click.echo(f"{'':26}" + "".join(f"{name:>8}" for name in results))
    for figure in results["good"]:
        click.echo(f"{figure:26}" + "".join(f"{each[figure]:8.3f}" for each in results.values()))
    return None


if __name__ == "__main__":
    main()
