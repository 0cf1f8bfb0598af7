"""Draws people's boxes and labels on a frame, each label in a font that has its letters."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from matplotlib import font_manager, ft2font
from PIL import Image, ImageDraw, ImageFont

from training.actions.recipe import ActionClass
from training.prediction.moments import DOUBTFUL, Moment

# Light enough for dark text, and told apart with the common kinds of colour blindness.
COLOURS = (
    (92, 200, 190),
    (236, 195, 106),
    (245, 144, 137),
    (140, 180, 255),
    (220, 160, 230),
    (235, 235, 235),
)
INK = (16, 18, 22)
MOST_LABELS = 4
SMALLEST_TEXT = 11

Person = tuple[int, np.ndarray, np.ndarray]  # a tracklet, its box, and its score for each class

# Latin, Greek, Cyrillic, Hebrew and Arabic. Other scripts need a font of the machine's.
BUNDLED_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
LONGEST_NAME = 32
LINE_SPACING = 1.4


class Follower:
    """Says who is where at any rising time, holding only the keyframes on either side."""

    def __init__(self, moments: Iterable[Moment], interval_ms: int) -> None:
        self._moments, self._interval_ms = iter(moments), interval_ms
        self._before: Moment | None = None
        self._after = next(self._moments, None)

    def at(self, time_ms: int) -> Iterator[Person]:
        """A box moves evenly along a link, and otherwise stays for half an interval around its keyframe."""
        while self._after and self._after.time_ms <= time_ms:
            self._before, self._after = self._after, next(self._moments, None)
        before, after = self._before, self._after
        sides = [moment for moment in (before, after) if moment]
        nearest = min(sides, key=lambda moment: abs(moment.time_ms - time_ms), default=None)
        if nearest is None or 2 * abs(nearest.time_ms - time_ms) > self._interval_ms:
            return
        for person, box, scores in zip(nearest.people, nearest.boxes, nearest.scores, strict=True):
            if person == DOUBTFUL:
                continue
            if before and after and person in before.people and person in after.people:
                start, end = (moment.boxes[moment.people.index(person)] for moment in sides)
                box = start + (end - start) * (time_ms - before.time_ms) / (after.time_ms - before.time_ms)
            yield person, box, scores


class Painter:
    def __init__(self, classes: Sequence[ActionClass], threshold: float) -> None:
        self._threshold = threshold
        self._names: list[tuple[str, str]] = []
        # The classes that are shown by number, since no font here has their letters.
        self.unwritable: list[ActionClass] = []
        for entry in classes:
            name = shortened(entry.name)
            font = font_for(name)
            self._names.append((name, font) if font else (f"label {entry.id}", BUNDLED_FONT))
            self.unwritable += [] if font else [entry]

    def paint(self, picture: np.ndarray, people: Iterable[Person]) -> None:
        """In place, on (H, W, 3) RGB. All boxes go first, so that none crosses out a label."""
        height, width, _ = picture.shape
        size = max(SMALLEST_TEXT, min(height, width) // 32)
        placed = []
        for person, box, scores in people:
            left, top, right, bottom = (box.clip(0, 1) * ([width - 1, height - 1] * 2)).round().astype(int)
            colour = COLOURS[person % len(COLOURS)]
            cv2.rectangle(picture, (left, top), (right, bottom), colour, max(2, size // 7))
            placed.append((list(self._lines(person, scores, size)), left, top, colour))
        for lines, left, top, colour in placed:
            tall = sum(len(line) for line in lines)
            top = top - tall if top >= tall else max(0, min(top, height - tall))
            for line in lines:
                _stamp(picture, line, max(0, min(left, width - line.shape[1])), top, colour)
                top += len(line)

    def _lines(self, person: int, scores: np.ndarray, size: int) -> Iterator[np.ndarray]:
        """A name is lettered apart from the numbers around it, since it may run from right to left."""
        likely = int((scores >= self._threshold).sum())
        best = np.argsort(-scores, kind="stable")[: min(max(likely, 1), MOST_LABELS)]
        number = lettered(f" #{person} ", BUNDLED_FONT, size)
        for index in best:
            opening = number if index == best[0] else lettered(" ", BUNDLED_FONT, size)
            score = lettered(f" {scores[index]:.0%} ", BUNDLED_FONT, size)
            yield np.hstack([opening, lettered(*self._names[index], size), score])

    def notice(self, picture: np.ndarray, text: str) -> None:
        """Replaces the whole picture."""
        height, width, _ = picture.shape
        picture[:] = INK
        line = lettered(f" {text} ", BUNDLED_FONT, max(SMALLEST_TEXT, min(height, width) // 24))
        left, top = max(0, (width - line.shape[1]) // 2), max(0, (height - len(line)) // 2)
        _stamp(picture, line, left, top, COLOURS[-1])


def _stamp(picture: np.ndarray, line: np.ndarray, left: int, top: int, colour: tuple[int, ...]) -> None:
    under = picture[top : top + line.shape[0], left : left + line.shape[1]]
    under[:] = _shades(colour).take(line[: under.shape[0], : under.shape[1]], axis=0)


@cache
def _shades(colour: tuple[int, ...]) -> np.ndarray:
    return np.linspace(colour, INK, 256).astype(np.uint8)


def shortened(name: str) -> str:
    """One short line. What is in brackets goes first."""
    line = " ".join(name.split())
    line = line if len(line) <= LONGEST_NAME else line.partition(" (")[0]
    return line if len(line) <= LONGEST_NAME else f"{line[: LONGEST_NAME - 1]}…"


def font_for(text: str) -> str | None:
    letters = [ord(letter) for letter in text if letter.isprintable()]
    for path in _fonts():
        # A font file can be damaged, or hold only pictures of one size.
        with suppress(RuntimeError, OSError):
            font = ft2font.FT2Font(path)
            if font.scalable and all(map(font.get_char_index, letters)):
                return path
    return None


@lru_cache(maxsize=1024)
def lettered(text: str, font_path: str, size: int) -> np.ndarray:
    """(H, W) uint8: how much ink each pixel has. The height depends only on `size`."""
    font = ImageFont.truetype(font_path, size)
    line = Image.new("L", (int(font.getlength(text)) + 1, round(size * LINE_SPACING)))
    ImageDraw.Draw(line).text((0, size * 1.05), text, 255, font, anchor="ls")
    return np.asarray(line)


def _fonts() -> Iterator[str]:
    yield BUNDLED_FONT
    yield from _installed_fonts()


@cache
def _installed_fonts() -> list[str]:
    """Plain sans-serif faces first. macOS's Last Resort claims every letter and draws none."""
    names = {path: Path(path).stem.lower() for path in font_manager.findSystemFonts()}
    usable = [path for path, name in names.items() if "lastresort" not in name]
    return sorted(usable, key=lambda path: ("sans" not in names[path], "regular" not in names[path], path))
