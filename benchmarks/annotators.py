"""Simulated annotators. Their mistakes depend on the seed and the footage, never on the order of work."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import ceil
from random import Random

from consensus.ballots import Group

INTERVAL_MS = 1000

# Label numbers on each of some consecutive keyframes.
Labels = tuple[frozenset[int], ...]


@dataclass(frozen=True)
class Habits:
    """One person's mistakes: two shares of the real bouts' time, then three times in seconds."""

    missed: float
    invented: float
    late_to_start: float
    late_to_end: float
    # The mean size of the random part of an edge's error.
    slip: float


# What `Raters.habits` finds in DLCAnalyzer's open-field labels (ETHZ-INS). A test holds them to that file.
OPEN_FIELD = (
    Habits(0.046, 0.072, 0.075, -0.049, 0.125),
    Habits(0.054, 0.036, -0.029, 0.006, 0.125),
    Habits(0.024, 0.039, -0.046, 0.043, 0.125),
)


@dataclass(frozen=True)
class Tracklet:
    """One person on consecutive keyframes, and their true labels on each."""

    name: str
    truth: Labels
    # Its place in the sample. The raters take turns by it, so that `solo` is not always the same one.
    number: int = 0


def stretches(labels: Sequence[frozenset[int]], label: int) -> Iterator[range]:
    """The label's bouts, as keyframe indices."""
    for given, indices in groupby(range(len(labels)), lambda index: label in labels[index]):
        if given:
            bout = list(indices)
            yield range(bout[0], bout[-1] + 1)


class Annotator:
    """Votes for what they would have proposed. Subclasses say what that is."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups = groups

    def sees(self, tracklet: Tracklet, index: int) -> list[int]:
        """The labels that they are surest of come first."""
        raise NotImplementedError

    def goes_along(
        self, tracklet: Tracklet, index: int, candidates: list[int]
    ) -> tuple[list[int], list[int]]:
        """Candidates that they accept only on being shown them: before their own labels, and after."""
        return [], []

    def propose(self, tracklet: Tracklet, index: int) -> set[int]:
        return self._within_limits(self.sees(tracklet, index))

    def verify(self, tracklet: Tracklet, index: int, candidates: list[int], may_add: bool) -> set[int]:
        own, (before, after) = self.sees(tracklet, index), self.goes_along(tracklet, index, candidates)
        kept = [label for label in own if label in candidates]
        return self._within_limits([*before, *kept, *after, *(own if may_add else ())])

    def _within_limits(self, labels: Iterable[int]) -> set[int]:
        kept: set[int] = set()
        for label in labels:
            group = next(group for group in self.groups if label in group.labels)
            if len(kept & group.labels) < group.limit:
                kept.add(label)
        return kept


class Rater(Annotator):
    """Gives a real person's labels. `views` has every rater's, by the tracklet's name."""

    def __init__(self, groups: Sequence[Group], number: int, views: dict[str, list[Labels]]) -> None:
        super().__init__(groups)
        self.number, self.views = number, views

    def sees(self, tracklet: Tracklet, index: int) -> list[int]:
        views = self.views[tracklet.name]
        return sorted(views[(self.number + tracklet.number) % len(views)][index])


@dataclass(frozen=True)
class Simulation:
    """What simulated people have in common."""

    seed: int
    groups: Sequence[Group]
    frequencies: Counter[int]
    habits: Sequence[Habits]
    # The chance that a verifier goes along with a real bout that they missed, or an edge a keyframe off.
    sway: float
    # Otherwise each keyframe is a fresh look, and nothing carries over.
    along_tracklets: bool


class Simulated(Annotator):
    def __init__(self, simulation: Simulation, number: int) -> None:
        super().__init__(simulation.groups)
        self.simulation, self.number = simulation, number
        self._view = cache(self._watch)

    def sees(self, tracklet: Tracklet, index: int) -> list[int]:
        return self._view(tracklet, self._look(index))[index]

    def goes_along(
        self, tracklet: Tracklet, index: int, candidates: list[int]
    ) -> tuple[list[int], list[int]]:
        look = self._look(index)
        view, reminded, let_pass = self._view(tracklet, look), [], []
        for label in (label for label in candidates if label not in view[index]):
            bout = next((bout for bout in stretches(tracklet.truth, label) if index in bout), None)
            if bout and self._misses(tracklet, look, label, bout):
                reminded += [label] * self._swayed(tracklet, look, label, bout.start)
            elif any(label in labels for labels in view[max(index - 1, 0) : index + 2]):
                let_pass += [label] * self._swayed(tracklet, look, label, index)
        return reminded, let_pass

    def _habits(self, tracklet: Tracklet) -> Habits:
        return self.simulation.habits[(self.number + tracklet.number) % len(self.simulation.habits)]

    def _look(self, index: int) -> int | None:
        return None if self.simulation.along_tracklets else index

    def _watch(self, tracklet: Tracklet, look: int | None) -> list[list[int]]:
        view: list[list[int]] = [[] for _ in tracklet.truth]
        optional = frozenset[int]().union(*(group.labels for group in self.groups if not group.required))
        for label in sorted(optional & frozenset().union(*tracklet.truth)):
            for bout in stretches(tracklet.truth, label):
                random = self._random("bout", tracklet, look, label, bout.start)
                start = self._edge(tracklet, bout.start, self._habits(tracklet).late_to_start, random)
                end = self._edge(tracklet, bout.stop, self._habits(tracklet).late_to_end, random)
                if not self._misses(tracklet, look, label, bout):
                    for index in range(start, end):
                        view[index].insert(0, label)
        for label in sorted(frozenset().union(*tracklet.truth)):
            for bout in stretches(tracklet.truth, label):
                random = self._random("invent", tracklet, look, label, bout.start)
                if random.random() < self._habits(tracklet).invented:
                    wrong = self._guess(random, optional.difference(*(tracklet.truth[at] for at in bout)))
                    for index in bout:
                        view[index] += wrong
        for group in (group for group in self.groups if group.required):
            self._watch_required(tracklet, look, group, view)
        return view

    def _watch_required(
        self, tracklet: Tracklet, look: int | None, group: Group, view: list[list[int]]
    ) -> None:
        """The page insists on a pose. Along a run, someone who misses a change keeps the pose before."""
        poses: list[list[int]] = []
        first = 0
        for true, alike in groupby(labels & group.labels for labels in tracklet.truth):
            bout = range(first, first := first + len(list(alike)))
            random = self._random("pose", tracklet, look, min(group.labels), bout.start)
            start = self._edge(tracklet, bout.start, self._habits(tracklet).late_to_start, random)
            given = sorted(true)
            if not true or self._misses(tracklet, look, given[0], bout):
                carried = poses[-1] if poses and look is None else []
                given = carried or self._guess(random, group.labels - true) or given
            poses[start:] = [given] * (len(view) - start)
        for labels, pose in zip(view, poses, strict=True):
            labels += pose

    def _edge(self, tracklet: Tracklet, index: int, lateness: float, random: Random) -> int:
        """Where they put a change that truly comes at some moment in the interval before `index`."""
        if index in (0, len(tracklet.truth)):
            return index
        moment = index - Random(f"{self.simulation.seed} {tracklet.name} {index}").random()
        error = lateness + self._habits(tracklet).slip * random.expovariate(1) * random.choice((-1, 1))
        return min(max(ceil(moment + error * 1000 / INTERVAL_MS), 0), len(tracklet.truth))

    def _misses(self, tracklet: Tracklet, look: int | None, label: int, bout: range) -> bool:
        return (
            self._random("miss", tracklet, look, label, bout.start).random() < self._habits(tracklet).missed
        )

    def _swayed(self, tracklet: Tracklet, look: int | None, label: int, index: int) -> bool:
        return self._random("sway", tracklet, look, label, index).random() < self.simulation.sway

    def _guess(self, random: Random, labels: frozenset[int]) -> list[int]:
        """One of these, common labels being likelier."""
        weights = [self.simulation.frequencies[label] + 1 for label in sorted(labels)]
        return random.choices(sorted(labels), weights) if labels else []

    def _random(self, purpose: str, tracklet: Tracklet, look: int | None, label: int, index: int) -> Random:
        return Random(
            f"{self.simulation.seed} {self.number} {purpose} {tracklet.name} {look} {label} {index}"
        )
