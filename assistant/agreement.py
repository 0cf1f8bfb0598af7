"""How often the model agrees with people, with 95% intervals, from the scores of random checks.

**What a figure estimates.** Each check was drawn from the footage then left to the model, and scored against
the model of that time. A figure is therefore the average, over the models behind the `recent` checks, of each
one's agreement on what it would have labelled. While the model improves, that is a little below the newest's.

**A stretch is one observation**, a share between 0 and 1, as its keyframes are alike. A share varies no more
than a yes or no with the same mean, so intervals that are made for yes-or-no observations are safe.

**Checks that were passed over** may be the hard ones. They count as wrong in the figure and at the low end
of its interval, and as right at the high end, so that no way of skipping can flatter the model.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from assistant.scoring import Score

T = TypeVar("T")

Z, MISS = 1.96, 0.05
# With fewer checks than this there is no figure.
FEWEST = 8
FEWEST_RECENT = 20
_SHARES = np.linspace(0.0005, 0.9995, 1000)

# From a share and the number of observations behind it, the ends of an interval.
Bounds = Callable[[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    checks: int

    def holds(self, truth: float) -> bool:
        return self.low <= truth <= self.high


def recent(checks: Sequence[T]) -> Sequence[T]:
    """The newer half, since older ones judged a model that knew much less."""
    return checks[-max(FEWEST_RECENT, len(checks) // 2) :]


def wilson(share: float, count: float) -> tuple[float, float]:
    """Wilson's interval. It is right for one look, at a time that the figure had no say in."""
    spread = Z * math.sqrt(max(share * (1 - share), 0) / count + (Z / count / 2) ** 2)
    centre, scale = share + Z**2 / count / 2, 1 + Z**2 / count
    return round((centre - spread) / scale, 9), round((centre + spread) / scale, 9)


def whenever_stopped(share: float, count: float) -> tuple[float, float]:
    """A wider interval, for someone who watched the figure and stopped when it looked good.

    It is Robbins's confidence sequence. It keeps each true share under which the checks are at least a
    twentieth as likely as they are on average over all shares. By Ville's inequality, the true share then
    stays in at every look, 95 times in 100. `benchmarks.assist_intervals` tries it on the `recent` checks.
    """
    right, wrong = share * count, (1 - share) * count
    averaged = math.lgamma(right + 1) + math.lgamma(wrong + 1) - math.lgamma(count + 2)
    kept = _SHARES[right * np.log(_SHARES) + wrong * np.log1p(-_SHARES) >= averaged + math.log(MISS)]
    margin = float(_SHARES[1] - _SHARES[0])
    return max(float(kept.min(initial=share)) - margin, 0), min(float(kept.max(initial=share)) + margin, 1)


def overall(scores: Sequence[Score], bounds: Bounds = wilson) -> Estimate | None:
    """The share of individuals' time for which the model gives the same box, link and labels as people."""
    known = [(score.agreed, score.compared) for score in scores if not score.missing]
    unknown = [score.compared for score in scores if score.missing]
    return _estimate(known, unknown, unknown, bounds)


def for_label(scores: Sequence[Score], label: int, bounds: Bounds = wilson) -> Estimate | None:
    """Of the times that either side gave the label, the share that the other gave it too: the F1 score."""
    times = [score.of(label) for score in scores if not score.missing]
    missing = [score for score in scores if score.missing]
    return _estimate(
        [(both, (model + people) / 2) for both, model, people in times],
        [score.of(label).model for score in missing],
        [score.compared for score in missing],
        bounds,
    )


def between_people(scores: Sequence[Score]) -> Estimate | None:
    """The share of individuals' time for which two annotators gave exactly the same labels."""
    return _estimate([(score.people_agreed, score.people_compared) for score in scores], [], [], wilson)


def _estimate(
    known: Sequence[tuple[float, float]], likely: Sequence[float], most: Sequence[float], bounds: Bounds
) -> Estimate | None:
    """`known` has each check's agreed and compared seconds. A missing check's are `likely`, and at `most`."""
    weights = [compared for _, compared in known if compared]
    if len(weights) < FEWEST:
        return None
    agreed, widest = sum(agreed for agreed, _ in known), np.array([*weights, *most])
    # Kish's effective number: a few long or crowded stretches tell less than as many equal ones.
    count = widest.sum() ** 2 / (widest**2).sum()
    low, _ = bounds(min(agreed / widest.sum(), 1), count)
    _, high = bounds(min((agreed + sum(most)) / widest.sum(), 1), count)
    return Estimate(agreed / (sum(weights) + sum(likely)), float(low), float(high), len(weights))
