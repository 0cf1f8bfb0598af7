"""Turns text into pixels, in a font that has its letters."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager, ft2font
from PIL import Image, ImageDraw, ImageFont

# Latin, Greek, Cyrillic, Hebrew and Arabic. Other scripts need a font of the machine's.
BUNDLED_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
LONGEST_NAME = 32
LINE_SPACING = 1.4


class Text(NamedTuple):
    words: str
    font: str = BUNDLED_FONT


def written(name: str) -> Text | None:
    """None if no font here has its letters."""
    words = _shortened(name)
    font = _font_for(words)
    return Text(words, font) if font else None


def _shortened(name: str) -> str:
    """One short line. What is in brackets goes first."""
    line = " ".join(name.split())
    line = line if len(line) <= LONGEST_NAME else line.partition(" (")[0]
    return line if len(line) <= LONGEST_NAME else f"{line[: LONGEST_NAME - 1]}…"


def _font_for(text: str) -> str | None:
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
