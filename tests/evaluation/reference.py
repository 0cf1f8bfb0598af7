"""Frame-mAP, written slowly and directly from the benchmark's rules, and random cases to try it on."""

import random
from collections import defaultdict


def iou(a, b):
    width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
    height = max(0, min(a[3], b[3]) - max(a[1], b[1]))
    shared = width * height
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def area_under_curve(hits, support):
    precisions = [sum(hits[: place + 1]) / (place + 1) for place in range(len(hits))]
    return sum(max(precisions[place:]) for place, hit in enumerate(hits) if hit) / support


def average_precisions(truths, detections, classes):
    """Rows are (video, second, x1, y1, x2, y2, action, column 8); an empty keyframe has the first two."""
    keyframes = {row[:2] for row in truths}
    by_keyframe = defaultdict(list)
    for row in detections:
        if row[:2] in keyframes and row[6] in classes:
            by_keyframe[row[:2]].append(row)
    capped = [row for rows in by_keyframe.values() for row in sorted(rows, key=lambda row: -row[7])[:50]]
    ranked = sorted((row for row in capped if row[2] < row[4] and row[3] < row[5]), key=lambda row: -row[7])
    precisions = {}
    for action in classes:
        own = sorted((row for row in truths if row[6:7] == (action,)), key=lambda row: -row[7])
        taken, hits = set(), []
        for row in (row for row in ranked if row[6] == action):
            options = {
                index: iou(row[2:6], true[2:6]) for index, true in enumerate(own) if true[:2] == row[:2]
            }
            best = max(options, key=options.get, default=None)
            hits.append(best is not None and options[best] >= 0.5 and best not in taken)
            if hits[-1]:
                taken.add(best)
        if own:
            precisions[action] = area_under_curve(hits, len(own))
    return precisions


def random_case(seed):
    """Boxes on a coarse grid, so that equal IoUs and IoUs of just one half are common. No two scores tie."""
    rng = random.Random(seed)

    def box():
        x, y = rng.randrange(-1, 4), rng.randrange(3)
        return x / 8, y / 8, (x + rng.randrange(2, 5)) / 8, (y + rng.randrange(3, 6)) / 8

    truths, detections = [("007", 1, *box(), 1, 99)], []
    for keyframe in [(video, second) for video in ("007", "7", "-b") for second in (2, 3, 4.5)]:
        people = [box() for _ in range(rng.randrange(4))]
        if not people and rng.random() < 0.6:
            truths.append(keyframe)
        for person, corners in zip(rng.sample(range(9), len(people)), people, strict=True):
            truths += [(*keyframe, *corners, rng.randrange(1, 6), person) for _ in range(rng.randrange(1, 4))]
        for _ in range(rng.choice([0, 5, 20, 90])):
            x1, y1, x2, y2 = rng.choice([*people, box(), box()])
            x2 = x1 - rng.randrange(2) / 8 if rng.random() < 0.1 else x2
            detections.append((*keyframe, x1, y1, x2, y2, rng.randrange(1, 8), rng.uniform(-1, 2)))
    rng.shuffle(truths)
    rng.shuffle(detections)
    return truths, detections, [1, 2, 4, 5, 6]
