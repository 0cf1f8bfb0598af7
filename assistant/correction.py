"""Corrects a budget by the checks: the model's total, plus the mean error seen in them.

This is prediction-powered inference. As the checks are a random sample of what the model labelled, the result
is right on average however poor the model is. A poor one only gives a wider interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assistant.agreement import FEWEST, Estimate
from assistant.scoring import Score


@dataclass(frozen=True)
class Part:
    """For one label, some footage and the checks that were drawn from it and from nothing else. In seconds.

    For a movie or a group, give only its own checks: the model may err quite differently elsewhere.
    """

    # The label's time, people's and the model's together, and people's alone.
    total: float
    by_people: float
    # The footage that the model labelled, and the same counting each individual.
    left: float
    room: float
    scores: Sequence[Score]
    # See `drift`. It is zero where the checks judged the very model that gave `total`.
    drift: float = 0


def corrected(parts: Sequence[Part], label: int) -> Estimate | None:
    """The label's seconds in all the parts. None if the model labelled some, and none has enough checks."""
    from scipy.special import stdtrit

    value = low = high = sum(part.total for part in parts)
    variance, checks, floor = 0.0, 0, sum(part.by_people for part in parts)
    ceiling = floor + sum(map(_most, parts))
    for part in parts:
        known = sum(not score.missing for score in part.scores)
        if known < FEWEST:  # so anything may be true of it
            low += part.by_people - part.total
            high += part.by_people - part.total + _most(part)
            continue
        lengths, errors = _errors(part.scores, label)
        rate, count = errors.sum() / lengths.sum(), len(lengths)
        # A few checks may well miss a rare mistake. Adding one wholly wrong stretch each way to their scatter
        # keeps the interval from shrinking to nothing then, as Bonett and Price do for paired shares.
        scatter = ((errors - rate * lengths) ** 2).sum() + 2 * lengths.mean() ** 2
        error_of_rate = math.sqrt(scatter / (count + 1) / (count + 2)) / lengths.mean()
        variance += (stdtrit(count - 1, 0.975) * error_of_rate * part.left) ** 2
        # Where a check was passed over, people might have given the label throughout, or never.
        scale, missing = part.left / lengths.sum(), [score for score in part.scores if score.missing]
        fewer = scale * sum(score.of(label).model for score in missing)
        more = scale * sum(score.compared - score.of(label).model for score in missing)
        value += rate * part.left
        low += rate * part.left - fewer + min(part.drift, 0)
        high += rate * part.left + more + max(part.drift, 0)
        checks += known
    if not checks and any(part.left for part in parts):
        return None
    margin = math.sqrt(variance)
    value, low, high = np.clip([value, low - margin, high + margin], floor, ceiling).tolist()
    return Estimate(value, low, high, checks)


def _most(part: Part) -> float:
    """The time that a label could have where the model labelled. Checks may show people whom it missed."""
    return max(part.room, part.left, *(part.left * score.compared / score.footage for score in part.scores))


def drift(
    scores: Sequence[Score], label: int, then: Sequence[tuple[float, float]], now: tuple[float, float]
) -> float:
    """How far the correction may be out because its checks judged earlier models, as a share of all footage.

    `now` gives the label's total and the time left to the model, each as a share of all footage, and `then`
    the same when each check was drawn. An earlier model's total plus its own error estimates the same truth,
    with no bias but more noise, so the interval is stretched to cover that estimate too.
    """
    if not scores:
        return 0
    lengths, errors = _errors(scores, label)
    rates, (totals, lefts) = errors / lengths.mean(), np.transpose(then)
    return float((totals + rates * lefts).mean() - (now[0] + rates.mean() * now[1]))


def _errors(scores: Sequence[Score], label: int) -> tuple[np.ndarray, np.ndarray]:
    """Each check's length, and by how much the model fell short of people in it."""
    errors = [0 if score.missing else score.of(label).people - score.of(label).model for score in scores]
    return np.array([score.footage for score in scores], float), np.array(errors, float)
