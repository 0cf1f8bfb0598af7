"""Finds where two people agree that a bout happened, and put its start or end one keyframe apart."""

from collections.abc import Mapping

Labels = Mapping[int, frozenset[int]]


def moved_edges(first: Labels, second: Labels, interval_ms: int) -> dict[int, frozenset[int]]:
    """By time, the labels on which they differ, for the keyframes where nothing but an edge differs.

    Such a label has a yes from both on one neighbouring keyframe, and a no from both on the other.
    """
    edges = {}
    both = first.keys() & second.keys()
    for time in both:
        before, after = time - interval_ms, time + interval_ms
        if before in both and after in both and (differing := first[time] ^ second[time]):
            changing = first[before] ^ first[after]
            disputed = (first[before] ^ second[before]) | (first[after] ^ second[after])
            if differing <= changing - disputed:
                edges[time] = differing
    return edges
