"""The keys that checking the real proposer's boxes takes, and how its mistakes are shown. Needs a site."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from annotation.queue.payload import describe
from annotation.queue.selection import lease_work
from benchmarks.track_boxes import Sample, propose_samples
from detection.proposer import DETR, load_proposer
from projects.new_project import create_project
from tests.support.box_keystrokes import PLAIN, SMALL_WINDOW, box_screens, length
from tests.support.candidates import give_candidates
from tests.support.scenes import Person, bare_movie
from tests.support.tracks import mistakes

# The second is what a browser leaves of a screen of 1920 by 1080.
WINDOWS = SMALL_WINDOW, (1920, 950)


def measure(test_data: Path, presets: list[str]) -> dict[str, dict]:
    samples = propose_samples(load_proposer(DETR), test_data)
    return {preset: measure_preset(samples, preset) for preset in presets}


def measure_preset(samples: list[Sample], preset: str) -> dict[str, dict[str, float]]:
    """By window and sequence. A key is shared among the keyframes that it accepts.

    Each sample is begun afresh, so its first sheet waits for a key.
    """
    project = create_project(f"boxes {preset}", preset=preset, gold_share=0)
    user_id = Person(project, f"checker-{preset}", "annotator").user.pk
    totals: dict[str, Counter] = defaultdict(Counter)
    for number, sample in enumerate(samples):
        movie, truths = bare_movie(project, len(sample.candidates), f"sample{number}"), sample.truths()
        movie.width, movie.height = sample.size
        movie.save()
        give_candidates(movie, sample.candidates, sample.threshold)
        while leased := lease_work(project, user_id, movie):
            task = describe(leased, user_id)
            for window in WINDOWS:
                counts = _count(task, truths, window)
                for name in (sample.sequence.name, "pooled"):
                    totals["{}x{} {}".format(*window, name)].update(counts)
    return {name: _figures(counts) for name, counts in sorted(totals.items())}


def _count(task: dict, truths: list, window: tuple[int, int]) -> Counter:
    counts: Counter = Counter()
    aspect = task["movie"]["width"] / task["movie"]["height"]
    screens = box_screens(task, window, playing=task["items"][0]["time"] > 0)
    right = keyframes = 0
    for screen in screens:
        counts.update(screens=1, seconds=screen.seconds)  # type: ignore[call-overload]
        keyframes += len(screen.shows)
        for item in (task["items"][place] for place in screen.shows):
            boxes = np.reshape([box["box"] for box in item["boxes"]], (-1, 4))
            wrong = mistakes(boxes, truths[item["time"] // 1000])
            counts["mistakes"] += len(wrong)
            if not len(wrong):
                right += 1
            elif screen.width is None:
                counts["at_stop"] += len(wrong)
            else:
                enlarged = [list(box["box"]) for box in item["boxes"] if box["id"] in screen.enlarged]
                counts["plain"] += sum(length(box, aspect) * screen.width >= PLAIN for box in wrong.tolist())
                counts["enlarged"] += sum(box in enlarged for box in wrong.tolist())
        if not screen.turns:
            counts.update(right=right, keyframes=keyframes, keys=1, keys_for_right=right / keyframes)  # type: ignore[call-overload]
            right = keyframes = 0
    return counts


def _figures(counts: Counter) -> dict[str, float]:
    return {
        "right_keyframes": counts["right"],
        "keys_per_right_keyframe": counts["keys_for_right"] / max(1, counts["right"]),
        "keys_per_keyframe": counts["keys"] / counts["keyframes"],
        "screens_per_keyframe": counts["screens"] / counts["keyframes"],
        "seconds_per_keyframe": counts["seconds"] / counts["keyframes"],
        "mistakes": counts["mistakes"],
        "share_at_a_stop": counts["at_stop"] / max(1, counts["mistakes"]),
        "share_in_plain_view": counts["plain"] / max(1, counts["mistakes"]),
        "share_in_a_close_up": counts["enlarged"] / max(1, counts["mistakes"]),
    }
