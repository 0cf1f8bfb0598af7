"""What a table of three raters' spans of the same movies says about people's mistakes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from benchmarks.annotators import INTERVAL_MS, Habits, Labels, Simulated, Simulation, Tracklet
from consensus.ballots import Group
from consensus.edges import moved_edges
from core.errors import BadInput
from formats.meanings import Meanings
from formats.span_table import read_span_table
from formats.spans import Span

RATERS = range(3)
# Overlapping spans of one label: for each rater who marked any, their first start and last end in seconds.
Event = dict[int, tuple[float, float]]


@dataclass(frozen=True)
class Raters:
    # A label's number is its place here, from 1.
    names: list[str]
    # By movie, each rater's spans.
    spans: dict[str, list[list[Span]]]

    @classmethod
    def read(cls, path: Path) -> "Raters":
        movies: dict[str, dict[str, list[Span]]] = defaultdict(dict)
        for observation in read_span_table(path, Meanings()).observations:
            movies[observation.video_id][observation.rater] = observation.spans
        people = sorted({rater for own in movies.values() for rater in own})
        if len(people) != len(RATERS) or any(len(own) != len(RATERS) for own in movies.values()):
            raise BadInput(f"{path.name} needs a column of raters, and the same three for every movie.")
        spans = {movie: [own[rater] for rater in people] for movie, own in sorted(movies.items())}
        every = [span for own in spans.values() for each in own for span in each]
        if len({span.individual for span in every}) > 1:
            raise BadInput(f"{path.name} has several individuals, and only one can be replayed.")
        return cls(sorted({span.label for span in every} - {""}), spans)

    def keyframes(self) -> dict[str, list[Labels]]:
        """By movie, each rater's labels on every keyframe from 0 to the end of the last span."""
        found = {}
        for movie, own in self.spans.items():
            times = range(0, max(span.end_ms for spans in own for span in spans), INTERVAL_MS)
            found[movie] = [tuple(self._labels_at(spans, time) for time in times) for spans in own]
        return found

    def _labels_at(self, spans: list[Span], time: int) -> frozenset[int]:
        names = (span.label for span in spans if span.start_ms <= time < span.end_ms)
        return frozenset(self.names.index(name) + 1 for name in names if name)

    def habits(self) -> list[Habits]:
        """Takes a bout that two raters marked to be real, and people's mistakes to be independent."""
        events = list(self._events())
        # Seconds, by who marked them. Counting bouts would overstate mistakes, which fall on short ones.
        marked: dict[frozenset[int], float] = defaultdict(float)
        for event in events:
            marked[frozenset(event)] += fmean(end - start for start, end in event.values())
        shared = [event for event in events if len(event) == len(RATERS)]
        if not any(end > start for event in shared for start, end in event.values()):
            raise BadInput("The three raters have no bout in common.")
        others = [frozenset(RATERS) - {rater} for rater in RATERS]
        by_all = marked[frozenset(RATERS)]
        missed = [marked[pair] / (marked[pair] + by_all) for pair in others]
        real = by_all / ((1 - missed[0]) * (1 - missed[1]) * (1 - missed[2]))
        lateness = [
            [
                fmean(e[rater][side] - fmean(own[side] for own in e.values()) for e in shared)
                for side in (0, 1)
            ]
            for rater in RATERS
        ]
        apart = fmean(
            abs(event[a][side] - lateness[a][side] - event[b][side] + lateness[b][side])
            for event in shared
            for a, b in combinations(RATERS, 2)
            for side in (0, 1)
        )
        habits = []
        for rater, (a, b) in enumerate(others):
            # Some of the bouts that they alone marked are real ones that both the others missed.
            invented = marked[frozenset({rater})] / real - (1 - missed[rater]) * missed[a] * missed[b]
            # Two independent Laplace slips lie 1.5 times their mean size apart.
            figures = (missed[rater], max(invented, 0), *lateness[rater], apart / 1.5)
            habits.append(Habits(*(round(figure, 3) for figure in figures)))
        return habits

    def agreement(self, seed: int) -> dict:
        """Over the whole table. Simulated people label the raters' majority, to check that they are alike."""
        movies = self.keyframes()
        between, with_majority = f1_with_another(list(movies.values()))
        tracklets = [Tracklet(name, majority(views)) for name, views in movies.items()]
        group = Group("", frozenset(range(1, len(self.names) + 1)), False, len(self.names))
        frequencies = Counter(label for one in tracklets for labels in one.truth for label in labels)
        simulation = Simulation(seed, [group], frequencies, self.habits(), 0, True)
        people = [Simulated(simulation, rater) for rater in RATERS]
        simulated = [
            [tuple(frozenset(person.propose(one, at)) for at in range(len(one.truth))) for person in people]
            for one in tracklets
        ]
        return {
            "f1_between_raters": between,
            "f1_between_simulated": f1_with_another(simulated)[0],
            "f1_of_majority_with_another_rater": with_majority,
        } | _disagreement(list(movies.values()))

    def _events(self) -> Iterator[Event]:
        for own in self.spans.values():
            for name in self.names:
                marks = [(s.start_ms, s.end_ms, r) for r in RATERS for s in own[r] if s.label == name]
                event: Event = {}
                for start, end, rater in sorted(marks):
                    if event and start / 1000 >= max(last for _, last in event.values()):
                        yield event
                        event = {}
                    first, last = event.get(rater, (start / 1000, end / 1000))
                    event[rater] = (first, max(last, end / 1000))
                if event:
                    yield event


def majority(views: Sequence[Labels]) -> Labels:
    return tuple((a & b) | (a & c) | (b & c) for a, b, c in zip(*views, strict=True))


def _disagreement(movies: Sequence[Sequence[Labels]]) -> dict[str, float]:
    """Shares of all keyframes, the first two as means over pairs of raters."""
    pairs = [(dict(enumerate(a)), dict(enumerate(b))) for views in movies for a, b in combinations(views, 2)]
    trios = [labels for views in movies for labels in zip(*views, strict=True)]
    return {
        "two_differ_share": fmean(a[index] != b[index] for a, b in pairs for index in a),
        "moved_edge_share": sum(len(moved_edges(a, b, 1)) for a, b in pairs) / sum(len(a) for a, _ in pairs),
        "three_differ_share": fmean(len(set(labels)) == len(RATERS) for labels in trios),
    }


def f1_with_another(movies: Sequence[Sequence[Labels]]) -> tuple[float, tuple[float, float]]:
    """How well a further rater would agree with one of three, and with the labels that two of three give.

    The first is measured between the three. For the second nobody is left over, so it is a range. Let p be
    the share of all raters who would give a label on a keyframe. Two of three and a fourth all give it with
    chance 3p³ - 2p⁴. Three raters show the means of p, p² and p³, and those bound the mean of p⁴.
    """
    given = Counter(
        count
        for views in movies
        for labels in zip(*views, strict=True)
        for count in Counter(label for own in labels for label in own).values()
    )
    # Sums of p, p² and p³. Keyframes where p is 0 add nothing to any of them.
    p1, p2, p3 = (given[1] + 2 * given[2]) / 3 + given[3], given[2] / 3 + given[3], given[3]
    if not p2:
        return 0, (0, 0)
    most = p3 - (p2 - p3) ** 2 / (p1 - p2) if p1 > p2 else p3
    least = p3**2 / p2
    low, high = (2 * (3 * p3 - 2 * p4) / (given[2] + given[3] + p1) for p4 in (most, least))
    return p2 / p1, (low, high)
