"""The screens of a boxes task, each of which takes one Enter or turns by itself.

This follows frontend/static/workspace/boxes, and a browser test holds the two together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt

# In CSS pixels: what the page keeps around the footage, and the rest as in stills.js.
BESIDE, ABOVE_AND_BELOW, GAP = 264, 116, 4
PLAIN, LEAST_AREA = 32, 170 * 170
MOST_CLOSE_UPS = 16
SMALL_WINDOW = 1280, 720
# As in turning.js: three times in seconds, and a number of stills.
LATE, FINDING, LOOK, MOST_PASSED = 0.6, 0.5, 0.2, 10


@dataclass(frozen=True)
class Screen:
    shows: list[int]  # the places in the task that are judged on it
    looks: int  # one for each of those stills, and for each box on them
    width: float | None = None  # of each still, if it is a sheet
    enlarged: tuple[int, ...] = ()  # the ids of boxes that are too small on it, and have a close-up
    turns: bool = False  # by itself, leaving its keyframes to the next Enter

    @property
    def seconds(self) -> float:
        """As long as the page leaves a sheet that comes up and turns by itself. Others are counted alike."""
        return LATE + FINDING + LOOK * self.looks


def box_screens(task: dict, window: tuple[int, int] = SMALL_WINDOW, playing: bool = False) -> list[Screen]:
    """For someone who changes nothing. A run comes up `playing` when they have just submitted another."""
    items, aspect = task["items"], task["movie"]["width"] / task["movie"]["height"]
    stops = [_stops(item, place) for place, item in enumerate(items)]
    looks = [1 + len(item["boxes"]) for item in items]
    if not task["sheets"] or len(items) == 1:
        return [Screen([place], looks[place]) for place in range(len(items))]
    screens = []
    for page in _pages(items, stops, aspect, window):
        if plain := [place for place in page if not stops[place]]:
            width = _width(len(page), aspect, window)
            boxes = [box for place in plain for box in sorted(items[place]["boxes"], key=lambda b: b["box"])]
            small = [box["id"] for box in boxes if length(box["box"], aspect) * width < PLAIN]
            screens.append(Screen(plain, len(plain) + len(boxes), width, tuple(small[:MOST_CLOSE_UPS])))
        screens += [Screen([place], looks[place]) for place in page if stops[place]]
    passed = 0
    for number in range(0 if playing else 1, len(screens) - 1):
        turns = bool(screens[number].width) and passed < MOST_PASSED
        screens[number] = replace(screens[number], turns=turns)
        passed = passed + len(screens[number].shows) if turns else 0
    return screens


def _pages(items: list[dict], stops: list[bool], aspect: float, window: tuple[int, int]) -> list[list[int]]:
    if not any(stops) and not any(item["boxes"] or item.get("unproposed") for item in items):
        return [list(range(len(items)))]
    needed = [
        max(
            [
                sqrt(LEAST_AREA * aspect),
                *(PLAIN / length(b["box"], aspect) for b in item["boxes"] if not stop),
            ]
        )
        for item, stop in zip(items, stops, strict=True)
    ]
    pages = [[0]]
    for place in range(1, len(items)):
        if max(needed[pages[-1][0] : place + 1]) <= _width(len(pages[-1]) + 1, aspect, window):
            pages[-1].append(place)
        else:
            pages.append([place])
    return pages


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
