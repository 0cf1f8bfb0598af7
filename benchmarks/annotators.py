"""Simulated annotators. Their mistakes depend on the seed and the footage, never on the order of work."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from random import Random

MISSED = 0.15
WRONG_PER_TRUE = 1 / 20
MISJUDGED = 0.05


@dataclass(frozen=True)
class Group:
    labels: frozenset[int]
    required: bool
    limit: int


@dataclass(frozen=True)
class Tracklet:
    """One person on consecutive keyframes, and their true labels on each."""

    name: str
    truth: tuple[frozenset[int], ...]

    def spans(self, label: int) -> Iterator[tuple[bool, list[int]]]:
        """The stretches of keyframes over which the label is true, and those over which it is not."""
        for true, indices in groupby(range(len(self.truth)), lambda index: label in self.truth[index]):
            yield true, list(indices)


class Annotator:
    def __init__(self, seed: str, groups: list[Group], frequencies: Counter[int]) -> None:
        self.seed, self.groups, self.frequencies = seed, groups, frequencies
        self._noticed = cache(self._notice)

    def propose(self, tracklet: Tracklet, index: int) -> set[int]:
        return self._within_limits(self._noticed(tracklet)[index])

    def verify(self, tracklet: Tracklet, index: int, candidates: list[int], may_add: bool) -> set[int]:
        accepted = [label for label in candidates if self._judge(tracklet, index, label)]
        noticed = self._noticed(tracklet)[index]
        # Where a group cannot take them all, they keep what they would have proposed.
        accepted.sort(key=lambda label: (label not in noticed, label))
        missing = [label for label in noticed if label not in candidates] if may_add else []
        return self._within_limits(accepted + missing)

    def review(self, tracklet: Tracklet, index: int, candidates: list[int]) -> set[int]:
        """Judges the candidates, and fills a required group that is left empty as a proposer would."""
        accepted = self.verify(tracklet, index, candidates, may_add=False)
        required = [label for label in self._noticed(tracklet)[index] if self._group(label).required]
        return self._within_limits([*sorted(accepted), *required])

    def _judge(self, tracklet: Tracklet, index: int, label: int) -> bool:
        true, span = next(each for each in tracklet.spans(label) if index in each[1])
        return true != (self._random("judge", tracklet, label, span[0]).random() < MISJUDGED)

    def _notice(self, tracklet: Tracklet) -> list[list[int]]:
        """What they would propose on each keyframe, the labels that they are surest of first."""
        noticed: list[list[int]] = [[] for _ in tracklet.truth]
        optional = frozenset().union(*(group.labels for group in self.groups if not group.required))
        for label in sorted(frozenset().union(*tracklet.truth)):
            for span in (span for true, span in tracklet.spans(label) if true):
                random = self._random("notice", tracklet, label, span[0])
                found, invents = random.random() >= MISSED, random.random() < WRONG_PER_TRUE
                true_here = frozenset().union(*(tracklet.truth[index] for index in span))
                wrong = self._guess(random, optional - true_here) if invents else []
                for index in span:
                    noticed[index] = [label] * found + noticed[index] + wrong
        for group in (group for group in self.groups if group.required):
            self._fill(tracklet, noticed, group)
        return noticed

    def _fill(self, tracklet: Tracklet, noticed: list[list[int]], group: Group) -> None:
        """The page insists on a pose, so someone who misses the true one gives a wrong one."""
        indices = range(len(noticed))
        for true, stretch in groupby(indices, lambda index: tracklet.truth[index] & group.labels):
            span = list(stretch)
            guess = self._guess(
                self._random("fill", tracklet, min(group.labels), span[0]), group.labels - true
            )
            for index in span:
                if group.labels.isdisjoint(noticed[index]):
                    noticed[index] += guess or sorted(true)

    def _guess(self, random: Random, labels: frozenset[int]) -> list[int]:
        """One of these, common labels being likelier."""
        weights = [self.frequencies[label] + 1 for label in sorted(labels)]
        return random.choices(sorted(labels), weights) if labels else []

    def _within_limits(self, labels: Iterable[int]) -> set[int]:
        kept: set[int] = set()
        for label in labels:
            group = self._group(label)
            if len(kept & group.labels) < group.limit:
                kept.add(label)
        return kept

    def _group(self, label: int) -> Group:
        return next(group for group in self.groups if label in group.labels)

    def _random(self, purpose: str, tracklet: Tracklet, label: int, start: int) -> Random:
        return Random(f"{self.seed} {purpose} {tracklet.name} {label} {start}")
