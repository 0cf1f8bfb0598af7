"""Hungarian matching in which anyone may stay unmatched."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import expit


@dataclass(frozen=True)
class Link:
    """One person in two adjacent keyframes, as indices into their boxes. A low score means doubt."""

    before: int
    after: int
    score: float


@dataclass(frozen=True)
class LinkCounts:
    right: int = 0
    made: int = 0
    true: int = 0

    @classmethod
    def of(cls, links: list[Link], same: NDArray[np.bool_]) -> "LinkCounts":
        """`same` is (n, m), and true where two boxes hold one person."""
        return cls(sum(int(same[link.before, link.after]) for link in links), len(links), int(same.sum()))

    def __add__(self, other: "LinkCounts") -> "LinkCounts":
        return LinkCounts(self.right + other.right, self.made + other.made, self.true + other.true)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.made + self.true, 1)


def match(log_odds: NDArray[np.float64]) -> list[Link]:
    """The most likely links, given (n, m) log odds of "same person" against "one left, another came".

    A link's score compares this matching with the best one that does without the link, so it is low both
    when the evidence is weak and when someone else fits nearly as well.
    """
    gains = np.maximum(log_odds, 0)
    pairs = _best_pairs(gains)
    total = sum(gains[pair] for pair in pairs)
    links = []
    for pair in pairs:
        without = gains.copy()
        without[pair] = 0
        margin = total - sum(without[other] for other in _best_pairs(without))
        links.append(Link(*pair, score=float(expit(margin))))
    return links


def _best_pairs(gains: NDArray[np.float64]) -> list[tuple[int, int]]:
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if gains[row, column]]
