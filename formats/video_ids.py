"""Movies' names: making one from a file's, and finding the movie that a video id means."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from core.errors import BadInput
from core.names import name_key
from formats.text import shown

VIDEO_SUFFIX = re.compile(
    r"\.(h?26[45]|3g(2|pp?)|asf|av[ci]|dav|divx|dv|f[4l]v|hevc|ivf|m[124]v|m2ts?|mkv|mo[dv]|mp4|mpe?g|m?ts|mxf"
    r"|nut|og[mv]|qt|tod|vob|webm|wmv|y4m)\Z",
    re.IGNORECASE,
)
MOST_CHARACTERS = 150


def video_id(file_name: str) -> str:
    """The file's stem, less anything that would break a CSV row, a frame list or a path."""
    return safe_name(Path(file_name).stem)


def safe_name(text: str) -> str:
    runs = groupby(unicodedata.normalize("NFC", text), _is_safe)
    name = "".join("".join(run) if is_safe else "_" for is_safe, run in runs)
    return name.strip(".")[:MOST_CHARACTERS] or "movie"


def is_safe_name(name: str) -> bool:
    return all(map(_is_safe, name)) and bool(name.strip("."))


def _is_safe(character: str) -> bool:
    """Many scripts write vowels and tones as marks, and a picture may be all that tells two names apart."""
    return (
        character.isalnum() or character in "_.-" or unicodedata.category(character).startswith(("M", "So"))
    )


def movie_key(name: str) -> str:
    """As `name_key`, where a movie's name has `_` for a space."""
    return safe_name(name_key(name))


def respellings(ids: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The name that each id equals, where that is spelled otherwise and nothing else could be meant."""
    sides: dict[str, tuple[set[str], set[str]]] = {}
    for side, spellings in enumerate((ids, names)):
        for spelling in spellings:
            sides.setdefault("_".join(name_key(spelling).split()), (set(), set()))[side].add(spelling)
    return {
        min(own): min(other) for own, other in sides.values() if len(own) == len(other) == 1 and own != other
    }


def without_folders(given: str) -> str:
    return re.split(r"[/\\]", given.rstrip("/\\"))[-1]


class MovieIndex:
    """Finds the movie that a video id means, by its closest spelling."""

    def __init__(self, movies: Iterable[tuple[str, str]] = ()) -> None:
        """Each is a name, and the name of its file if it has one."""
        self._names: dict[tuple[str, str], list[str]] = {}
        for name, file_name in movies:
            self.add(name, file_name)

    def add(self, name: str, file_name: str = "") -> None:
        spellings = {("name", name), ("name key", movie_key(name))}
        if (bare := VIDEO_SUFFIX.sub("", name)) != name:
            spellings.add(("bare key", movie_key(bare)))
        for file in (file_name, Path(file_name).stem) if file_name else ():
            spellings |= {("file", unicodedata.normalize("NFC", file)), ("file key", name_key(file))}
        if not file_name and "_" in name:
            spellings.add(("unmarked", name))
        for spelling in spellings:
            self._names.setdefault(spelling, []).append(name)

    def find(self, given: str, suffix: str = "") -> str | None:
        """`suffix` is what `given` ends in, if it is known to be a video's file name."""
        if ("name", given) in self._names:
            return given
        whole = unicodedata.normalize("NFC", without_folders(given))
        forms = (whole, whole.removesuffix(suffix) if suffix else VIDEO_SUFFIX.sub("", whole))
        for kind, spelled in (
            ("file", str),
            ("name", str),
            ("name", safe_name),
            ("name key", movie_key),
            ("file key", name_key),
            ("bare key", movie_key),
            ("unmarked", _unmarked),
        ):
            for form in forms:
                names = self._names.get((kind, spelled(form)), [])
                if len(names) > 1:
                    one, other = map(shown, sorted(names)[:2])
                    raise BadInput(
                        f"{shown(given)} could be the movie {one} or {other}. Name it as one of them."
                    )
                if names:
                    return names[0]
        return None


def _unmarked(text: str) -> str:
    """Version 0.1.0 stored `_` for marks. Where such a movie has no file yet, that is all that is known."""
    return re.sub(r"[^\w.-]+", "_", text).strip(".")
