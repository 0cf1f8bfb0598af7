"""The screens of a boxes task, each of which takes one Enter.

This follows frontend/static/workspace/boxes, and a browser test holds the two together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

# In CSS pixels, as in stills.js.
BESIDE, ABOVE_AND_BELOW, GAP = 264, 116, 4
PLAIN, LEAST_AREA = 32, 170 * 170
MOST_CLOSE_UPS = 16
SMALL_WINDOW = 1280, 720


@dataclass(frozen=True)
class Screen:
    accepts: list[int]  # places in the task
    width: float | None = None  # of each still, if it is a sheet
    enlarged: tuple[int, ...] = ()  # the ids of boxes that are too small on it, and have a close-up


def box_screens(task: dict, window: tuple[int, int] = SMALL_WINDOW) -> list[Screen]:
    """For someone who changes nothing."""
    items, aspect = task["items"], task["movie"]["width"] / task["movie"]["height"]
    stops = [_stops(item, place) for place, item in enumerate(items)]
    lengths = sorted(length(box["box"], aspect) for item in items for box in item["boxes"])
    if not task["sheets"]:
        most = 1
    elif not (lengths or any(stops) or any(item.get("unproposed") for item in items)):
        most = len(items)
    else:
        least = max(PLAIN / lengths[len(lengths) // 10] if lengths else 0, sqrt(LEAST_AREA * aspect))
        roomy = [n for n in range(1, len(items) + 1) if _width(n, aspect, window) >= least]
        most = max(*roomy, MOST_CLOSE_UPS // max(4, *(len(item["boxes"]) for item in items)), 1)
    each = ceil(len(items) / ceil(len(items) / most))
    screens = []
    for first in range(0, len(items), each):
        page = range(first, min(first + each, len(items)))
        if plain := [place for place in page if not stops[place]]:
            width = _width(len(page), aspect, window)
            boxes = [box for place in plain for box in sorted(items[place]["boxes"], key=lambda b: b["box"])]
            small = [box["id"] for box in boxes if length(box["box"], aspect) * width < PLAIN]
            screens.append(
                Screen(plain, width, tuple(small[:MOST_CLOSE_UPS])) if len(page) > 1 else Screen(plain)
            )
        screens += [Screen([place]) for place in page if stops[place]]
    return screens


def length(box: Sequence[float], aspect: float) -> float:
    """Its longer side, as a share of the picture's width."""
    return max(box[2] - box[0], (box[3] - box[1]) / aspect)


def _stops(item: dict, place: int) -> bool:
    sent_back = item.get("reason") or any(box["disputed"] for box in item["boxes"])
    first_to_draw = item.get("unproposed") and not place and not item["boxes"]
    return bool(sent_back or first_to_draw) or any(doubt["stop"] for doubt in item["doubts"])


def _width(stills: int, aspect: float, window: tuple[int, int]) -> float:
    across, down = window[0] - BESIDE, window[1] - ABOVE_AND_BELOW
    return max(
        min(across / columns - GAP, (down / ceil(stills / columns) - GAP) * aspect)
        for columns in range(1, stills + 1)
    )
