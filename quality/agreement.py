"""Krippendorff's alpha for yes-or-no judgements, from three sums that can be added up across movies."""

from collections.abc import Iterable
from typing import NamedTuple


class Pairings(NamedTuple):
    """Over the units that at least two people judged."""

    values: float
    yes: float
    # The yes-no cell of the coincidence matrix.
    clashes: float


def pairings_of(yes: int, judges: int) -> Pairings:
    """For one unit."""
    if judges < 2:
        return Pairings(0, 0, 0)
    return Pairings(judges, yes, yes * (judges - yes) / (judges - 1))


def alpha(classes: Iterable[Pairings]) -> float | None:
    """1 is perfect agreement and 0 is chance. None where every judgement is the same, or there are none.

    Over classes that exclude each other, this is the nominal alpha.
    """
    judged = [pairings for pairings in classes if pairings.values]
    expected = sum(yes * (values - yes) / (values - 1) for values, yes, _ in judged)
    return 1 - sum(pairings.clashes for pairings in judged) / expected if expected else None
