"""The linker's F1 on true boxes one second apart: with all cues, each left out, and by IoU alone."""

import time
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

import numpy as np

from core.boxes import iou_matrix
from linking.frame_picker import FramePicker
from linking.linker import Linker, View, fixed_evidence, load_linker, shared_visibility
from linking.matcher import Link, LinkCounts, match
from movies.clips import proxy_frames
from movies.cutting import CutPlan, Part, cut
from movies.decoding import frames_at
from tests.support.tracks import Sequence

LEFT_OUT = {
    "all cues": (),
    "no colour": ("colour",),
    "no PersonNet": ("personnet",),
    "no colour or PersonNet": ("colour", "personnet"),
    "no position": ("position",),
    "no size": ("size",),
    "no trails": ("trails",),
    "no turnover": ("turnover",),
    "no position, size or trails": ("position", "size", "trails"),
}


def keyframes(
    sequence: Sequence, offset: int, min_visibility: float
) -> Iterator[tuple[int, View, np.ndarray]]:
    """Each one's time, view and true person ids."""
    numbers = sequence.keyframes(offset)
    times_ms = [-(-1000 * number // sequence.fps) for number in numbers]
    for number, time_ms, frame in zip(numbers, times_ms, frames_at(sequence.video, times_ms), strict=True):
        truth = sequence.truth(number)
        kept = truth.visibility >= min_visibility
        yield time_ms, View(frame.rgb(), truth.boxes[kept]), truth.person_ids[kept]


def true_pairs(
    sequence: Sequence, parts: list[Part], offset: int, min_visibility: float
) -> Iterator[tuple[View, View, list[np.ndarray], np.ndarray]]:
    """What the linker takes, and which boxes are one person. As in a project, it looks at the proxy."""
    proxies = [(part.start_ms, BytesIO(part.proxy)) for part in parts]
    picker = FramePicker(proxy_frames(proxies, 0, parts[-1].end_ms))
    for earlier, later in pairwise(keyframes(sequence, offset, min_visibility)):
        (before_ms, before, before_ids), (after_ms, after, after_ids) = earlier, later
        if len(before_ids) and len(after_ids):
            yield before, after, picker.between(before_ms, after_ms), before_ids[:, None] == after_ids


def ways_to_link(
    linker: Linker, before: View, after: View, between: list[np.ndarray]
) -> dict[str, list[Link]]:
    looks = linker.looks(before.features, after.features, shared_visibility(before, after))
    evidence = fixed_evidence(before, after, between) | {"personnet": looks}
    ways = {
        name: match(np.sum([odds for cue, odds in evidence.items() if cue not in cues], axis=0))
        for name, cues in LEFT_OUT.items()
    }
    return ways | {"IoU alone": match(iou_matrix(before.boxes, after.boxes))}


def measure(sequences: list[Sequence], offsets: int = 1, min_visibility: float = 0) -> dict:
    linker = load_linker()
    counts: dict[str, dict[str, LinkCounts]] = defaultdict(lambda: defaultdict(LinkCounts))
    seconds, pairs = 0.0, 0
    for sequence in sequences:
        parts = list(cut(sequence.video, CutPlan()))
        started = time.process_time()
        for offset in (step * sequence.fps // offsets for step in range(offsets)):
            for before, after, between, same in true_pairs(sequence, parts, offset, min_visibility):
                pairs += 1
                for name, links in ways_to_link(linker, before, after, between).items():
                    counts[name][sequence.name] += LinkCounts.of(links, same)
        seconds += time.process_time() - started
    for by_sequence in counts.values():
        by_sequence["pooled"] = sum(by_sequence.values(), LinkCounts())
    return {
        "f1": {name: {key: found.f1 for key, found in row.items()} for name, row in counts.items()},
        "true_links": {key: found.true for key, found in counts["all cues"].items()},
        "cpu_seconds_per_keyframe": seconds / pairs,
    }
